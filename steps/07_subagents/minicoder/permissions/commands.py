"""What well-known commands do to files. Only the forms listed here are understood; all others ask.

The lists say what is safe, not what is dangerous: `sort -o` and `rg --pre` are simply not in them.
"""

import os
import re
from dataclasses import dataclass

# Short options as getopt spells them (a colon: it takes a value), then long ones.
READERS = {
    "cat": "AbeEnstTuv --number",
    "cmp": "bls",
    "cut": "b:c:d:f:s",
    "diff": "bBiquwyU: --brief",
    "du": "achkmsd: --max-depth=",
    "grep": "0123456789acEFhHiIlLnoPqrsvwxA:B:C:e:m: --color= --count --exclude= --exclude-dir= --include=",
    "head": "0123456789qvc:n: --lines=",
    "ls": "1aAdFghilnprRsStU --all --color=",
    "nl": "b:w:",
    "realpath": "",
    "rg": "cFiIlnNoPsSuUvwxA:B:C:e:g:m:t:T: --color= --count --files --glob= --hidden --no-heading --type=",
    "sed": "nEri",
    "sort": "bdfhnrsuVk:t: --reverse --unique",
    "stat": "c:",
    "tail": "0123456789qvc:n: --lines=",
    "uniq": "cdiu",
    "wc": "clLmw --lines",
}
EDITORS = {
    "cp": "fpv",
    "mkdir": "pv",
    "mv": "fnv",
    "rm": "dfrRv --force --recursive",
    "rmdir": "v",
    "touch": "c",
}
# These open no files. The pattern is for all their arguments together.
TALKERS = dict.fromkeys(("basename", "dirname", "echo", "false", "pwd", "seq", "sleep", "tr", "true"), ".*")
TALKERS |= {"date": r"(-u ?)?(\+\S*)?", "printf": r"(?!-)([^%]|%[-\d.]*[sdf%])*", "uname": "(-[amrs])?"}
TALKERS |= {"which": r"[\w. +-]*", "whoami": ""}
FIND = re.compile(r"-(i?name|i?path|type|m(ax|in)depth|mtime|mmin|size|empty|not|a|o|or|prune|print0?|\d+)")
SED = re.compile(r"(\d+|\$)?(,(\d+|\$))?([pdq]|s/[^/\\[\n]*/[^/\\\n]*/[gp]*)")  # no w, r or e


@dataclass(frozen=True)
class Effects:
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()  # read, with everything under them
    removes: tuple[str, ...] = ()  # written, with everything under them


def effects(name: str, arguments: list[str], cwd: str) -> Effects | None:
    """None if this command, or this form of it, is not understood."""
    if name in TALKERS:
        return Effects() if re.fullmatch(TALKERS[name], " ".join(arguments), re.DOTALL) else None
    if name == "find":
        tests = [index for index, each in enumerate(arguments) if each.startswith("-")]
        starts = arguments[: tests[0]] if tests else arguments
        return Effects(tuple(starts or ["."])) if all(FIND.fullmatch(arguments[i]) for i in tests) else None
    options = READERS.get(name, EDITORS.get(name))
    if options is None or not (found := split(arguments, options)):
        return None
    flags, files = found
    match name:
        case "grep" | "rg":
            files = files if flags & {"e", "--files"} else files[1:]
            return Effects(searches=files or (".",)) if name == "rg" or "r" in flags else Effects(files)
        case "sed" if files and SED.fullmatch(files[0]) and ("i" not in flags or arguments[0] == "-i"):
            return Effects(files[1:], writes=files[1:] if "i" in flags else ())
        case "sed":
            return None
        case "uniq" if files and files != (arguments[-1],):  # what follows the first file is for the output
            return None
        case "diff" if any(os.path.isdir(os.path.join(cwd, each)) for each in files):
            return None
        case "ls" | "du":
            return Effects(files or (".",))
        case "rm" | "rmdir":
            return Effects(removes=files)
        case "cp" | "mv" if files:
            *sources, last = files
            inside = tuple(os.path.join(last, os.path.basename(each.rstrip("/"))) for each in sources)
            writes = inside if os.path.isdir(os.path.join(cwd, last)) else (last,)
            return Effects(writes=writes, searches=files[:-1], removes=files[:-1] if name == "mv" else ())
    return Effects(writes=files) if name in EDITORS else Effects(files)


def split(arguments: list[str], options: str) -> tuple[set[str], tuple[str, ...]] | None:
    """The options given and the operands, or None at an option that is not listed."""
    short, *long = options.split(" ")
    flags, operands, rest = set[str](), list[str](), iter(arguments)
    for argument in rest:
        if argument == "--":
            operands += rest
        elif argument.startswith("--"):
            flags.add(name := "".join(argument.partition("=")[:2]))
            if name not in long:
                return None
        elif argument.startswith("-") and argument != "-":
            for end, letter in enumerate(argument[1:], 2):
                flags.add(letter)
                if letter == ":" or letter not in short:
                    return None
                if f"{letter}:" in short:
                    _value = argument[end:] or next(rest, "")
                    break
        else:
            operands.append(argument)
    return flags, tuple(operands)
