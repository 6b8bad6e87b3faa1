"""What a few well-known commands do to files. Only the forms listed here are understood; all others ask.

The lists say what is safe, not what is dangerous: `wc --files0-from` is simply not in them.
"""

import os
from dataclasses import dataclass

from minicoder.permissions import git

TALKERS = ("echo", "false", "pwd", "sleep", "true")  # these open no files
LETTERS = {  # of the options that each may have
    "cat": "AbeEnstTuv",
    "head": "0123456789cnqv",
    "tail": "0123456789cnqv",
    "wc": "clLmw",
    "ls": "1aAdFghilnprRsStU",
    "mkdir": "pv",
    "touch": "c",
    "rm": "dfrRv",
}
STATUS = {"-b", "-s", "-sb", "--branch", "--porcelain", "--short"}


@dataclass(frozen=True)
class Effects:
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()  # read, with everything under them
    removes: tuple[str, ...] = ()  # written, with everything under them


def effects(name: str, arguments: list[str], cwd: str, trusted: str | None) -> Effects | None:
    """None if this command, or this form of it, is not understood."""
    if name in TALKERS:
        return Effects()
    if name == "git" and arguments[:1] == ["status"] and STATUS.issuperset(arguments[1:]):
        return Effects() if git.tame(cwd, trusted) else None
    options = [each for each in arguments if each.startswith("-") and each != "-"]
    if name not in LETTERS or any(letter not in LETTERS[name] for each in options for letter in each[1:]):
        return None
    files = tuple(each for each in arguments if each == "-" or not each.startswith("-"))
    if name == "rm":
        return Effects(removes=files)
    if name == "ls":
        return Effects(reads=files or (".",))
    return Effects(writes=files) if name in ("mkdir", "touch") else Effects(reads=files)


def guess(name: str, arguments: list[str], cwd: str) -> Effects:
    """For a command that is not understood, so that rules about the files that it names still apply."""
    operands = tuple(each for each in arguments if not each.startswith("-") and each != "/dev/null")
    named = (each.rpartition("=")[2].removeprefix("@") for each in arguments)
    files = tuple(each for each in named if each and os.path.lexists(os.path.join(cwd, each)))
    match name:
        case "rm" | "rmdir":
            return Effects(removes=files)
        case "cp" | "mv":
            return Effects(
                searches=files, writes=operands[-1:], removes=operands[:-1] if name == "mv" else ()
            )
        case "tee":
            return Effects(writes=operands)
        case "diff" | "grep" | "rg":
            return Effects(searches=files or (".",))
    return Effects(reads=files)
