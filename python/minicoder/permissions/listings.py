"""Which files a diff or a search would show. Only git and ripgrep know that, so ask them."""

import os
import re
import subprocess

from minicoder.permissions.git import repository
from minicoder.permissions.git_history import subcommand
from minicoder.permissions.more_commands import OPTIONS, split
from minicoder.permissions.needs import MAX_FILES, real
from minicoder.process import environment
from minicoder.ripgrep import program

MAX_LISTING_SECONDS = 2
RG_FILTERS = {"g": "--glob=", "t": "--type=", "T": "--type-not=", "u": "-u", "--hidden": "--hidden"}
RG_FILTERS |= {"--glob": "--glob=", "--type": "--type="}
GREP_FILTERS = {"--include": "-g{}", "--exclude-dir": "-g!{}/"}
NAME = re.compile(r"[\w.*-]+")  # a pattern that means the same to grep and to ripgrep


def listed(argv: list[str], cwd: str, good: tuple[int, ...] = (0,)) -> set[str] | None:
    """The names that a program prints, each before a NUL. None if it cannot say."""
    try:
        done = subprocess.run(
            argv, cwd=cwd, env=environment(), input=b"", capture_output=True, timeout=MAX_LISTING_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return set(os.fsdecode(done.stdout).split("\0")[:-1]) if done.returncode in good else None


def shown_files(arguments: list[str], cwd: str) -> list[str] | None:
    """The files in a diff or in `git grep`, old commits included."""
    name, *rest = subcommand(arguments)
    if name == "grep":
        names = listed(["git", name, "--name-only", "--full-name", "-z", *rest], cwd, (0, 1))
        names = names and names | {each.partition(":")[2] for each in names}  # as in HEAD:a.txt
    else:
        names = listed(["git", name, "--name-only", "--no-renames", "--no-relative", "-z", *rest], cwd)
    if names is None or not (top := repository(cwd)):
        return None
    return [f"{top}/{last}" for each in names if (last := each.rpartition("\n")[2])]  # after a log's text


def searched_files(name: str, arguments: list[str], folder: str, cwd: str) -> list[str] | None:
    """The files that `rg` or `grep -r` would open under one of its folders."""
    flags, _ = split(arguments, OPTIONS[name]) or ([], ())
    if name == "rg":
        filters = [RG_FILTERS[flag] + value for flag, value in flags if flag in RG_FILTERS]
    else:
        filters = ["--no-config", "--no-ignore", "--hidden"]
        narrow = [(flag, value) for flag, value in flags if flag in GREP_FILTERS]
        if "--exclude" not in dict(flags) and all(NAME.fullmatch(value) for _, value in narrow):
            filters += [GREP_FILTERS[flag].format(value) for flag, value in narrow]
    names = listed([program(), "--files", "--null", *filters, "--", folder], cwd, (0, 1))  # 1: none
    if names is None or len(names) > MAX_FILES:
        return None
    top = real(os.path.join(cwd, folder))
    return [f"{top}/{each[len(folder) :].lstrip(os.sep).replace(os.sep, '/')}" for each in names]
