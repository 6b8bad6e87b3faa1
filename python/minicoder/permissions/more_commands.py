"""The long table of well-known commands. As in the short one, `sort -o` and `rg --pre` are just left out."""

import os
import re

from minicoder.permissions.commands import Effects, effects
from minicoder.permissions.git_history import git_effects

OPTIONS = {  # short ones as getopt spells them (a colon: it takes a value), then long ones
    "cmp": "bls",
    "cp": "fpv",
    "cut": "b:c:d:f:s",
    "diff": "bBiquwyU: --brief",
    "du": "achkmsd: --max-depth=",
    "grep": "0123456789acEFhHiIlLnoPqrsvwxA:B:C:e:m: --color= --count --exclude= --exclude-dir= --include=",
    "mv": "fnv",
    "nl": "b:w:",
    "realpath": "",
    "rg": "cFiIlnNoPsSuUvwxA:B:C:e:g:m:t:T: --color= --count --files --glob= --hidden --no-heading --type=",
    "rmdir": "v",
    "sed": "nEri",
    "sort": "bdfhnrsuVk:t: --reverse --unique",
    "stat": "c:",
    "uniq": "cdiu",
}
TALKERS = {  # these open no files; the pattern is for all their arguments together
    **dict.fromkeys(("basename", "dirname", "seq", "tr"), ".*"),
    "date": r"(-u ?)?(\+\S*)?",
    "printf": r"(?!-)([^%]|%[-\d.]*[sdf%])*",
    **dict.fromkeys(("node", "python", "python3"), "--version"),
    "uname": "(-[amrs])?",
    "which": r"[\w. +-]*",
    "whoami": "",
}
FIND = re.compile(r"-(i?name|i?path|type|m(ax|in)depth|mtime|mmin|size|empty|not|a|o|or|prune|print0?|\d+)")
PATTERN = r"/(?:[^/\\[\n]|\\.|\[\^?+[^]/\\[\n]+\])*+/"  # no slash in brackets, where seds disagree about it
ADDRESS = rf"(?:\d+|\$|{PATTERN})"
SED_STEP = rf"{ADDRESS}?(?:,(?:{ADDRESS}|\+\d+))?(?:[pdq]|s{PATTERN}(?:[^/\\\n]|\\.)*+/[gp]*)"  # no w, r or e
SED = re.compile(rf"{SED_STEP}(?:; ?{SED_STEP})*+")


def more_effects(name: str, arguments: list[str], cwd: str, trusted: str | None) -> Effects | None:
    if name == "git":
        return git_effects(arguments, cwd, trusted)
    if name in TALKERS:
        return Effects() if re.fullmatch(TALKERS[name], " ".join(arguments), re.DOTALL) else None
    if name == "find":
        tests = [index for index, each in enumerate(arguments) if each.startswith("-")]
        starts = arguments[: tests[0]] if tests else arguments
        return Effects(tuple(starts or ["."])) if all(FIND.fullmatch(arguments[i]) for i in tests) else None
    if name not in OPTIONS:
        return effects(name, arguments, cwd, trusted)
    if not (found := split(arguments, OPTIONS[name])):
        return None
    flags, files = {flag for flag, _ in found[0]}, found[1]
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
        case "du":
            return Effects(files or (".",))
        case "rmdir":
            return Effects(removes=files)
        case "cp" | "mv" if files:
            *sources, last = files
            inside = tuple(os.path.join(last, os.path.basename(each.rstrip("/"))) for each in sources)
            writes = inside if os.path.isdir(os.path.join(cwd, last)) else (last,)
            return Effects(writes=writes, searches=files[:-1], removes=files[:-1] if name == "mv" else ())
    return Effects(files)


def split(arguments: list[str], options: str) -> tuple[list[tuple[str, str]], tuple[str, ...]] | None:
    """The options given, with their values, and the operands. Or None at an option that is not listed."""
    short, *long = options.split(" ")
    flags, operands, rest = list[tuple[str, str]](), list[str](), iter(arguments)
    for argument in rest:
        if argument == "--":
            operands += rest
        elif argument.startswith("--"):
            name, equals, value = argument.partition("=")
            if name + equals not in long:
                if f"{name}=" not in long or name == "--color":  # its value is optional to grep
                    return None
                value = next(rest, "")
            flags.append((name, value))
        elif argument.startswith("-") and argument != "-":
            for end, letter in enumerate(argument[1:], 2):
                if letter == ":" or letter not in short:
                    return None
                if f"{letter}:" in short:
                    attached = argument[end:]  # ripgrep reads -g=x as -gx
                    flags.append((letter, attached.removeprefix("=") if attached else next(rest, "")))
                    break
                flags.append((letter, ""))
        else:
            operands.append(argument)
    return flags, tuple(operands)
