"""What well-known commands do to files, in the forms that option_table.py lists."""

import os
import re
from dataclasses import dataclass

from minicoder.full.permissions import git
from minicoder.full.permissions.option_table import Parsed, parse_options
from minicoder.full.permissions.sed import sed_files

TALKERS = {  # these open no files; the pattern is for all their arguments together
    **dict.fromkeys(("basename", "dirname", "echo", "false", "pwd", "seq", "sleep", "tr", "true"), ".*"),
    **dict.fromkeys(("node", "python", "python3"), "--version"),
    "date": r"(-u ?)?(\+\S*)?",
    "printf": r"(?!-)([^%]|%[-\d.]*[sdf%])*",
    "uname": "(-[amrs])?",
    "which": r"[\w. +-]*",
    "whoami": "",
}
# The tests of `find` that neither run nor write anything.
FIND = re.compile(r"-(i?name|i?path|type|m(ax|in)depth|mtime|mmin|size|empty|not|a|o|or|prune|print0?|\d+)")
JQ_LOOKS_OUTSIDE = re.compile(r"(?<![.\w])(env|ENV|import|include|modulemeta)\b")


@dataclass(frozen=True)
class Effects:
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()  # read, with everything under them
    removes: tuple[str, ...] = ()  # written, with everything under them


def effects(name: str, arguments: list[str], cwd: str, trusted: str | None) -> Effects | None:
    """None if this command, or this form of it, is not understood."""
    if name in TALKERS:
        return Effects() if re.fullmatch(TALKERS[name], " ".join(arguments), re.DOTALL) else None
    if name == "git":
        return git_effects(arguments, cwd, trusted)
    if name == "find":  # its tests are a little language, not options
        return find_effects(arguments)
    parsed = parse_options(name, arguments)
    if parsed is None or " " in name:
        return None
    files = tuple(parsed.operands)
    match name:
        case "grep" | "rg":
            return search_effects(name, parsed)
        case "sed":
            return sed_effects(parsed, cwd)
        case "cp" | "mv" if files:
            return copy_effects(name, files, cwd)
        case "jq" if files and JQ_LOOKS_OUTSIDE.search(files[0]):
            return None
        case "jq":
            return Effects(reads=files[1:])
        case "uniq" if files and files != (arguments[-1],):  # what follows the first file is for the output
            return None
        case "diff" if any(os.path.isdir(os.path.join(cwd, each)) for each in files):
            return None
        case "du" | "ls":
            return Effects(reads=files or (".",))
        case "rm" | "rmdir":
            return Effects(removes=files)
        case "mkdir" | "touch":
            return Effects(writes=files)
    return Effects(reads=files)


def git_effects(arguments: list[str], cwd: str, trusted: str | None) -> Effects | None:
    name, *rest = git.subcommand(arguments)
    parsed = parse_options(f"git {name}", rest)
    if parsed is None or not git.only_reads(name, parsed) or not git.tame(cwd, trusted):
        return None
    if name == "config" and rest[-1] != parsed.operands[0]:  # there, even `--get` is a value to set
        return None
    files = list(parsed.operands)
    for operand in parsed.operands:
        if ":" in operand:  # HEAD:.env names a file as well
            stored = operand.rpartition(":")[2]
            top = cwd if stored.startswith(("./", "../")) else git.repository(cwd)
            files.append(os.path.join(top or cwd, stored))
    return Effects(reads=tuple(files))


def find_effects(arguments: list[str]) -> Effects | None:
    tests = [each for each in arguments if each.startswith("-")]
    if not all(FIND.fullmatch(each) for each in tests):
        return None
    starts = arguments[: arguments.index(tests[0])] if tests else arguments
    return Effects(reads=tuple(starts or ["."]))


def search_effects(name: str, parsed: Parsed) -> Effects:
    files = tuple(parsed.operands)
    if not parsed.has("-e", "--files"):
        files = files[1:]  # the first is the pattern
    if name == "rg" or parsed.has("-r"):
        return Effects(searches=files or (".",))
    return Effects(reads=files)


def sed_effects(parsed: Parsed, cwd: str) -> Effects | None:
    in_place = any(option.endswith("i") for option, _ in parsed.options)
    files = sed_files(parsed, cwd, in_place=in_place)
    if files is None:
        return None
    return Effects(reads=files, writes=files if in_place else ())


def copy_effects(name: str, files: tuple[str, ...], cwd: str) -> Effects:
    sources = files[:-1]
    last = files[-1]
    writes: tuple[str, ...] = (last,)
    if os.path.isdir(os.path.join(cwd, last)):
        writes = tuple(os.path.join(last, os.path.basename(each.rstrip("/"))) for each in sources)
    return Effects(writes=writes, searches=sources, removes=sources if name == "mv" else ())


def guess(name: str, arguments: list[str], cwd: str) -> Effects:
    """For a command that is not understood, so that rules about the files that it names still apply."""
    operands = tuple(each for each in arguments if not each.startswith("-") and each != "/dev/null")
    named = (each.rpartition("=")[2].removeprefix("@") for each in arguments)
    files = tuple(each for each in named if each and os.path.lexists(os.path.join(cwd, each)))
    match name:
        case "rm" | "rmdir":
            return Effects(removes=files)
        case "cp":
            return Effects(searches=files, writes=operands[-1:])
        case "mv":
            return Effects(searches=files, writes=operands[-1:], removes=operands[:-1])
        case "tee":
            return Effects(writes=operands)
        case "diff" | "grep" | "rg":
            return Effects(searches=files or (".",))
    return Effects(reads=files)
