"""Break a call down into the things that it needs permission for. This module decides nothing."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal

from minicoder.permissions import git
from minicoder.permissions.commands import Effects, effects
from minicoder.permissions.shell import Command, Redirect, Word, parse

MAX_FILES = 20_000  # under one recursive command or wildcard
MAX_SHELLS = 3  # one inside another
MAX_LAUNCHER_WORDS = 32  # how far behind `sudo` or `find` to look for a command
MAX_FOLDERS = 16  # that one line's `cd`s might lead to
WRAPPER = re.compile(r"(?:(?:timeout [\d.]+[smh]?|time|nice|nohup|stdbuf -\w+|command|builtin|xargs) (?!-))*")
LAUNCHER = re.compile(r"timeout|time|nice|nohup|stdbuf|command|builtin|xargs|sudo|doas|env|exec|find|setsid")
SHELL = re.compile(r"(ba|da|z|k)?sh|eval|trap")


@dataclass(frozen=True)
class Need:
    """An "unknown" need is what could not be worked out, and its target says how much is in doubt:

    "*" any command, a program's name that program's arguments, "/" the files under a folder, "" the rest.
    """

    kind: Literal["read", "write", "run", "external", "internal", "unknown"]
    target: str  # a real path, one command, or a name
    aliases: tuple[str, ...] = ()  # other ways to spell the target
    understood: bool = False  # a command whose every effect is among the other needs
    by: str = ""  # the command that this file is an argument of
    under: Callable[[], list[str] | None] | None = None  # lists the further files that it reaches


def real(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(path).replace(os.sep, "/")


def file_need(kind: Literal["read", "write"], path: str, by: str = "", deep: bool = False) -> Need:
    target, spelled = real(path), os.path.abspath(path).replace(os.sep, "/")
    under = partial(files_under, target) if deep and os.path.isdir(target) else None
    return Need(kind, target, (spelled,) if spelled != target else (), by=by, under=under)


def files_under(top: str) -> list[str] | None:
    paths = (f"{folder}/{name}".replace(os.sep, "/") for folder, _, names in os.walk(top) for name in names)
    found = list(islice(paths, MAX_FILES + 1))
    return found if len(found) <= MAX_FILES else None


def line_needs(line: str, root: str, trusted: bool) -> list[Need]:
    """We look at the files before the line runs, but `touch ./-oX; sort *` changes them as it goes."""
    needs = list(shell_needs(line, root, trusted))
    commands = [unwrap(step.words) for step in parse(line).steps if isinstance(step, Command)]
    fragile = any(
        w.expands or (w is words[0] and w.value in ("mv", "git")) for words in commands for w in words
    )
    shifting = fragile and len(commands) > 1 and any(need.kind == "write" for need in needs)
    return [*needs, Need("unknown", "")] if shifting or not needs else needs


def shell_needs(line: str, root: str, trusted: bool, depth: int = 0) -> Iterator[Need]:
    script, folders = parse(line), [root]
    if not script.parsed or depth > MAX_SHELLS:
        yield Need("unknown", "*")
    elif not script.plain:
        yield Need("unknown", "")
    for step in script.steps if depth <= MAX_SHELLS else ():
        if isinstance(step, Redirect):
            if not step.target.known or step.target.expands:
                yield Need("unknown", "")
            for cwd in folders:
                for path in expand(step.target, cwd):
                    yield file_need("write" if step.writes else "read", os.path.join(cwd, path))
            continue
        words = unwrap(step.words)
        for cwd in folders:
            yield from command_needs(step, words, cwd, root if trusted else None)
        for inner in scripts_in(words):
            yield from shell_needs(inner, folders[-1], False, depth + 1)
        if words and words[0].value in ("cd", "pushd", "popd"):
            # A cd can fail, or end with its subshell, so judge what follows in the old folder as well.
            goals = [os.path.join(cwd, to) for cwd in folders for to in expand(words[-1], cwd)]
            folders = list(dict.fromkeys([*folders, *map(real, [*goals, *map(os.path.abspath, goals)])]))
            if not plain_cd(words) or len(folders) > MAX_FOLDERS:
                del folders[MAX_FOLDERS:]
                yield Need("unknown", "")


def command_needs(step: Command, words: tuple[Word, ...], cwd: str, trusted: str | None) -> Iterator[Need]:
    text = " ".join([*step.variables, *(word.raw for word in words)])
    name, *arguments = [each for word in words for each in expand(word, cwd)] or [""]
    does = None
    if not words or not words[0].known or words[0].expands:
        yield Need("unknown", "*")
    elif not all(word.known for word in words) or len(arguments) >= MAX_FILES:
        yield Need("unknown", "*" if LAUNCHER.fullmatch(name) or SHELL.fullmatch(name) else name)
    elif not step.variables and not any(w.value == "xargs" for w in step.words[: -len(words)]):
        does = git.git_effects(arguments, cwd, trusted) if name == "git" else effects(name, arguments, cwd)
        does = Effects(tuple(arguments)) if name == "cd" and plain_cd(words) else does
    spellings = tuple(" ".join(each) for each in launched(step.words))  # `sudo /bin/"rm" x` is also `rm x`
    yield Need("run", text, spellings, understood=does is not None)
    if does and name == "git" and git.shows_contents(arguments):
        yield Need("read", cwd, by=text, under=partial(git.shown_files, arguments, cwd))
    does = does or guess(os.path.basename(name), arguments, cwd)
    yield from (file_need("read", os.path.join(cwd, path), text) for path in does.reads)
    yield from (file_need("read", os.path.join(cwd, path), text, deep=True) for path in does.searches)
    yield from (file_need("write", os.path.join(cwd, path), text) for path in does.writes)
    yield from (file_need("write", os.path.join(cwd, path), text, deep=True) for path in does.removes)


def guess(name: str, arguments: list[str], cwd: str) -> Effects:
    """Of a command that is not understood, assume that it reads each file that it names."""
    named = (each.rpartition("=")[2].removeprefix("@") for each in arguments)
    files = tuple(each for each in named if each and os.path.lexists(os.path.join(cwd, each)))
    if name in ("rm", "rmdir"):
        return Effects(removes=files)
    if name == "tee":
        return Effects(writes=tuple(each for each in arguments if each[:1] != "-" and each != "/dev/null"))
    sweeps = name in ("cp", "diff", "grep", "rg")
    return effects(name, arguments, cwd) or Effects(files, searches=(files or (".",)) if sweeps else ())


def plain_cd(words: tuple[Word, ...]) -> bool:
    simple = len(words) == 2 and words[0].value == "cd" and not words[1].value.startswith("-")
    return simple and not os.environ.get("CDPATH")


def expand(word: Word, cwd: str) -> list[str]:
    """Fill in wildcards as the shell will: a file that is named `-delete` becomes an option."""
    if not word.expands or not word.known:
        return [word.value]
    pattern = os.path.expanduser(word.value)
    found = sorted(islice(glob.iglob(pattern, root_dir=cwd), MAX_FILES))
    return found or [pattern]


def unwrap(words: tuple[Word, ...]) -> tuple[Word, ...]:
    """`timeout 5 make` is judged as `make`."""
    wrappers = WRAPPER.match(" ".join(word.raw for word in words))
    return words[len(wrappers[0].split()) :] if wrappers else words


def launched(words: tuple[Word, ...]) -> Iterator[list[str]]:
    """The command itself and, after a program that starts others, whatever might be one."""
    values = [word.value for word in words]
    launcher = values and LAUNCHER.fullmatch(os.path.basename(values[0]))
    for start, name in enumerate(values[: MAX_LAUNCHER_WORDS if launcher else 1]):
        yield from ([each, *values[start + 1 :]] for each in {name, os.path.basename(name)})


def scripts_in(words: tuple[Word, ...]) -> list[str]:
    """The line inside `sh -c LINE` or `eval LINE`."""
    for name, *arguments in launched(words):
        if SHELL.fullmatch(name):
            rest = [each for each in arguments if not each.startswith("-")]
            if not rest:
                return ["$input"]  # it runs what it reads, which could be anything
            inline = name == "trap" or any(re.fullmatch(r"-\w*c\w*", each) for each in arguments)
            return [" ".join(rest)] if name == "eval" else rest if inline else []
    return []
