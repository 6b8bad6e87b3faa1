"""Break a command line down into the things that it needs permission for. This module decides nothing."""

import glob
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice, takewhile
from string import Template
from typing import Literal

from minicoder.full.permissions.commands import Effects, guess
from minicoder.full.permissions.shell import Command, Redirect, Word, parse

MAX_FILES = 20_000  # under one recursive command or wildcard
MAX_FOLDERS = 16  # that one line's `cd`s might lead to
SENSITIVE = ("mv", "git", "rg")  # what these reach can turn on a file that was just written
SHELLS = {"sh", "bash", "dash", "ksh", "zsh", "eval", "trap"}
LAUNCHERS = {"builtin", "command", "doas", "env", "exec", "find", "nice", "nohup", "setsid", "stdbuf", "sudo"}
LAUNCHERS |= {"time", "timeout", "xargs"}


@dataclass(frozen=True)
class Reach:
    """Files that a command might open, though we cannot say that it will."""

    kind: Literal["read", "write"]
    files: Callable[[], list[str] | None]  # None if they cannot be listed
    unbounded: bool = False  # it might go beyond these too


@dataclass(frozen=True)
class Need:
    """An "unknown" need is what could not be worked out, and its target says how much is in doubt:

    "*" any command, "git log " the words after those, "/" which files it reaches, "" the rest.
    """

    kind: Literal["read", "write", "run", "external", "internal", "unknown"]
    target: str  # a real path, one command, or a name
    aliases: tuple[str, ...] = ()  # other ways to spell the target
    understood: bool = False  # a command whose every effect is among the other needs
    by: str = ""  # the command that this file is an argument of
    under: Callable[[], list[str] | None] | None = None  # lists the further files that it reaches
    reaches: tuple[Reach, ...] = ()  # of a command that is not understood


# What one command needs, given the folder that it runs in and the project's, if the user trusts that.
Explain = Callable[[Command, str, str | None], Iterator[Need]]


def line_needs(line: str, root: str, trusted: str | None, explain: Explain) -> list[Need]:
    script, folders, needs = parse(line), [root], list[Need]()
    if not script.parsed:
        needs.append(Need("unknown", "*"))
    certain = script.plain
    for step in script.steps:
        if isinstance(step, Redirect):
            certain &= not step.target.expands
            needs += [] if step.target.known else [Need("unknown", "/")]
            needs += [file_need("write" if step.writes else "read", p) for p in paths(step.target, folders)]
            continue
        needs += [need for cwd in folders for need in explain(step, cwd, trusted)]
        if changes_folder(step):  # it can fail, or end with its subshell, so the old folders still count
            goals = paths(step.words[-1], folders)
            folders = list(dict.fromkeys(map(real, [*folders, *goals, *map(os.path.abspath, goals)])))
            certain &= plain_cd(step) and len(folders) <= MAX_FOLDERS
            del folders[MAX_FOLDERS:]
    # We look at the files before the line runs, but `touch ./-oX; sort *` changes them as it goes.
    commands = [step for step in script.steps if isinstance(step, Command)]
    shifting = False
    if len(commands) > 1 and any(need.kind == "write" for need in needs):
        shifting = any(w.expands or w.value in SENSITIVE for each in commands for w in each.words)
    after_git = list(dropwhile(lambda need: need.understood or not need.target.startswith("git "), needs))
    if any(need.under for need in after_git):  # as in `git add -A && git diff --cached`
        shifting = True
    if shifting and any(need.kind == "read" and need.under for need in needs):
        anything = Reach("read", partial(files_under, root), unbounded=True)
        return [*needs, Need("unknown", "", reaches=(anything,))]
    return needs if certain and needs and not shifting else [*needs, Need("unknown", "")]


def command_needs(command: Command, cwd: str, does: Effects | None) -> Iterator[Need]:
    words, (name, *arguments) = command.words, argv(command, cwd)
    program, text = os.path.basename(name), " ".join([*command.variables, *(word.raw for word in words)])
    known = all(word.known for word in words) and len(arguments) < MAX_FILES
    if not words or not words[0].known or words[0].expands:
        known = False
        yield Need("unknown", "*")
    elif not known:
        start = [word.value for word in takewhile(fixed_operand, words[1:])]
        yield Need("unknown", "*" if program in LAUNCHERS | SHELLS else " ".join([program, *start, ""]))
    does = Effects(reads=tuple(arguments)) if plain_cd(command) else does
    # To a deny rule, `X=1 /bin/"rm" a` is also `/bin/rm a` and `rm a`.
    aliases = tuple(" ".join([each, *(word.value for word in words[1:])]) for each in (name, program))
    yield Need("run", text, aliases, understood=known and does is not None and not command.variables)
    does = does or guess(program, arguments, cwd)
    files = {*does.reads, *does.searches, *does.writes, *does.removes}
    if any(files.intersection(expand(word, cwd)) for word in words if not word.known):
        yield Need("unknown", "/")
    yield from (file_need("read", located(cwd, path), text) for path in does.reads)
    yield from (file_need("read", located(cwd, path), text, deep=True) for path in does.searches)
    yield from (file_need("write", located(cwd, path), text) for path in does.writes)
    yield from (file_need("write", located(cwd, path), text, deep=True) for path in does.removes)


def fixed_operand(word: Word) -> bool:
    return word.known and not word.expands and not word.value.startswith("-")


def changes_folder(command: Command) -> bool:
    words = [word.value for word in command.words] or [""]
    return any(each in ("cd", "pushd", "popd") for each in (words if words[0] in LAUNCHERS else words[:1]))


def plain_cd(command: Command) -> bool:
    words = [word.value for word in command.words]
    return len(words) == 2 and words[0] == "cd" and words[1][:1] != "-" and not os.environ.get("CDPATH")


def argv(command: Command, cwd: str) -> list[str]:
    return [each for word in command.words for each in expand(word, cwd)] or [""]


def paths(word: Word, folders: list[str]) -> list[str]:
    return [located(cwd, path) for cwd in folders for path in expand(word, cwd)]


def located(cwd: str, path: str) -> str:
    if sys.platform == "win32":
        path = re.sub(r"^/([A-Za-z])(/|$)", r"\1:/", path)  # Git Bash writes C:/x as /c/x
    return os.path.join(cwd, path)


def expand(word: Word, cwd: str) -> list[str]:
    """Fill in wildcards as the shell will: a file that is named `-delete` becomes an option."""
    if not word.known:  # only a guess, for the rules that forbid
        return [Template(word.value.replace('"', "")).safe_substitute(PWD=cwd, HOME=os.path.expanduser("~"))]
    if not word.expands:
        return [word.value]
    pattern = os.path.expanduser(word.value)
    return sorted(islice(glob.iglob(pattern, root_dir=cwd), MAX_FILES)) or [pattern]


def real(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(path).replace(os.sep, "/")


def file_need(kind: Literal["read", "write"], path: str, by: str = "", deep: bool = False) -> Need:
    target, spelled = real(path), os.path.abspath(path).replace(os.sep, "/")
    under = partial(files_under, target) if deep and os.path.isdir(target) else None
    return Need(kind, target, (spelled,) if spelled != target else (), by=by, under=under)


def files_under(top: str) -> list[str] | None:
    files = (f"{folder}/{name}".replace(os.sep, "/") for folder, _, names in os.walk(top) for name in names)
    found = list(islice(files, MAX_FILES + 1))
    return found if len(found) <= MAX_FILES else None
