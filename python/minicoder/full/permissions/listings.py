"""Which files a diff, a search or a checkout would open. Only git and ripgrep know that, so ask them."""

import os
import re
import subprocess
from pathlib import Path

from minicoder.full.common.process import environment, find_program
from minicoder.full.common.ripgrep import program
from minicoder.full.permissions.git import repository, shows_contents, subcommand, tame
from minicoder.full.permissions.needs import MAX_FILES, files_under, real
from minicoder.full.permissions.option_table import parse_options
from minicoder.full.permissions.places import SECRET

MAX_LISTING_SECONDS = 2
FOUND_OR_NOT = (0, 1)  # the exit codes of a search that went well
RG_FILTERS = {"-g": "--glob=", "-t": "--type=", "-T": "--type-not=", "-u": "-u", "--hidden": "--hidden"}
RG_FILTERS |= {"--glob": "--glob=", "--type": "--type="}
GREP_FILTERS = {"--include": "-g{}", "--exclude-dir": "-g!{}/"}
NAME = re.compile(r"[\w.*-]+")  # a pattern that means the same to grep and to ripgrep


def printed(
    argv: list[str], cwd: str, good: tuple[int, ...] = (0,), stdin: str = "", seconds: float | None = None
) -> str | None:
    """What git or rg prints, or None if it fails. A program that came with the project is never run."""
    name, *arguments = argv
    project = Path(repository(cwd) or cwd)
    try:
        path = program(project) if name == "rg" else find_program(name, project)
        if path is None:
            return None
        done = subprocess.run(
            [path, *arguments],
            cwd=cwd,
            env=environment(),
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=seconds or MAX_LISTING_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout) if done.returncode in good else None


def listed(argv: list[str], cwd: str, good: tuple[int, ...] = (0,)) -> set[str] | None:
    """The names that a program prints, each before a NUL. None if it cannot say."""
    output = printed(argv, cwd, good)
    return None if output is None else set(output.split("\0")[:-1])


def tracked_files(paths: list[str], cwd: str, trusted: str | None) -> list[str] | None:
    """Those that git keeps under these paths, or in the whole repository."""
    top = repository(cwd)
    if top is None:
        return []
    if not tame(cwd, trusted):
        return files_under(top)
    names = listed(["git", "ls-files", "--full-name", "-z", "--", *(paths or [":/"])], cwd)
    return None if names is None else [f"{top}/{name}" for name in names]


def history_files(cwd: str, trusted: str | None) -> list[str] | None:
    """Every file that a commit holds, though it may be long gone from the disk."""
    top = repository(cwd)
    if top is None:
        return []
    if not tame(cwd, trusted):
        return None
    names = listed(["git", "log", "--all", "--format=", "--name-only", "--no-renames", "-z"], top)
    return None if names is None else [f"{top}/{name.strip()}" for name in names]


def source_files(paths: list[str], cwd: str) -> list[str] | None:
    """What a formatter might rewrite. It skips ignored files, and has no use for a key or a `.env`."""
    names = listed(["rg", "--no-config", "--files", "--null", "--", *paths], cwd, FOUND_OR_NOT)
    return None if names is None else [name for name in names if not SECRET.search(real(name))]


def has_nameless_object(name: str, arguments: list[str], cwd: str) -> bool:
    """Whether git is given a file or a folder by its hash, which does not tell what it is called."""
    operands = [each for each in arguments if not each.startswith("-")]
    if name == "show":
        operands = [each for each in operands if ":" not in each]
    if not operands:
        return False
    kinds = printed(["git", "cat-file", "--batch-check=%(objecttype)"], cwd, stdin="\n".join(operands))
    return kinds is None or not {"blob", "tree"}.isdisjoint(kinds.splitlines())


def shown_files(arguments: list[str], cwd: str) -> list[str] | None:
    """The files in a diff or in `git grep`, old commits included."""
    name, *rest = subcommand(arguments)
    if has_nameless_object(name, rest, cwd):
        return None
    if not shows_contents(arguments):
        return []
    if name == "grep":
        names = listed(["git", name, "--name-only", "--full-name", "-z", *rest], cwd, FOUND_OR_NOT)
        if names:
            names |= {each.partition(":")[2] for each in names}  # as in HEAD:a.txt
    else:
        names = listed(["git", name, "--name-only", "--no-renames", "--no-relative", "-z", *rest], cwd)
    top = repository(cwd)
    if names is None or not top:
        return None
    last_lines = [each.rpartition("\n")[2] for each in names]  # a log's text comes before a name
    return [f"{top}/{line}" for line in last_lines if line]


def searched_files(name: str, arguments: list[str], folder: str, cwd: str) -> list[str] | None:
    """The files that `rg` or `grep -r` would open under one of its folders."""
    parsed = parse_options(name, arguments)
    flags = parsed.options if parsed else []
    filters = rg_filters(flags, arguments) if name == "rg" else grep_filters(flags)
    names = listed(["rg", "--files", "--null", *filters, "--", folder], cwd, FOUND_OR_NOT)
    if names is None or len(names) > MAX_FILES:
        return None
    top = real(os.path.join(cwd, folder))
    below = [each[len(folder) :].lstrip(os.sep).replace(os.sep, "/") for each in names]
    return [f"{top}/{each}" for each in below]


def rg_filters(flags: list[tuple[str, str]], arguments: list[str]) -> list[str]:
    """Those of its options that choose files."""
    filters = []
    for flag, value in flags:
        if flag not in RG_FILTERS:
            continue
        if value not in arguments and not flag.startswith("--"):
            value = value.removeprefix("=")  # ripgrep reads -g=x as -gx
        filters.append(RG_FILTERS[flag] + value)
    return filters


def grep_filters(flags: list[tuple[str, str]]) -> list[str]:
    """The options with which ripgrep lists all that grep would open, and perhaps more."""
    filters = ["--no-config", "--no-ignore", "--hidden"]
    narrow = [(flag, value) for flag, value in flags if flag in GREP_FILTERS]
    if "--exclude" not in dict(flags) and all(NAME.fullmatch(value) for _, value in narrow):
        filters += [GREP_FILTERS[flag].format(value) for flag, value in narrow]
    return filters
