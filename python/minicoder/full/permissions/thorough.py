"""All that one command needs, with git's diffs and what `timeout`, `sudo` or `sh -c` starts."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from minicoder.full.permissions.commands import effects
from minicoder.full.permissions.git import shows_contents, subcommand
from minicoder.full.permissions.listings import searched_files, shown_files
from minicoder.full.permissions.needs import (
    LAUNCHERS,
    SHELLS,
    Need,
    argv,
    command_needs,
    file_need,
    line_needs,
    located,
    real,
)
from minicoder.full.permissions.reach import anywhere, reaches
from minicoder.full.permissions.routine import ROUTINE, outputs
from minicoder.full.permissions.shell import Command, Word
from minicoder.full.permissions.subcommands import hides_subcommand, without_options

MAX_SHELLS = 3  # one inside another
MAX_LAUNCHER_WORDS = 32  # how far behind `sudo` or `find` to look for a command
MAX_SEARCHED_WORDS = 200  # in a longer command, no subcommand is looked for behind them
STATUS = re.compile(r'[\w=:]*\$\?|"[^"$`\\]*\$\?[^"$`\\]*"')
WRAPPER = re.compile(r"(?:(?:timeout [\d.]+[smh]?|time|nice|nohup|stdbuf -\w+|command|builtin|xargs) (?!-))*")


def thoroughly(command: Command, cwd: str, trusted: str | None, depth: int = 0) -> Iterator[Need]:
    found = WRAPPER.match(" ".join(word.raw for word in command.words))
    wrappers = found[0].split() if found else []
    words = command.words[len(wrappers) :]  # `timeout 5 make` is judged as `make`
    inner = replace(command, words=that_matter(words, cwd))
    name, *arguments = argv(inner, cwd)
    does, searches = effects(name, arguments, cwd, trusted), list[str]()
    if does and name in ("grep", "rg") and all(word.known for word in inner.words):
        searches = [each for each in does.searches if os.path.isdir(os.path.join(cwd, each))]
        does = replace(does, reads=(*does.reads, *does.searches), searches=())
    aliases = spellings(command, [name, *arguments])
    for need in command_needs(inner, cwd, does):
        if need.kind != "run":
            yield need
            continue
        understood = need.understood and "xargs" not in wrappers  # it adds arguments that we cannot see
        need = replace(need, aliases=(*need.aliases, *aliases), understood=understood)
        if "xargs" in wrappers:
            need = replace(need, reaches=tuple(anywhere(cwd, [])))
        elif not understood:
            need = replace(need, reaches=tuple(reaches([name, *arguments], cwd, trusted)))
        yield need
        if understood and name == "git" and (shows_contents(arguments) or subcommand(arguments)[0] == "show"):
            yield Need("read", cwd, by=need.target, under=partial(shown_files, arguments, cwd))
        for folder in searches:
            files = partial(searched_files, name, arguments, folder, cwd)
            yield Need("read", real(os.path.join(cwd, folder)), by=need.target, under=files)
    if os.path.basename(name) in LAUNCHERS and len(command.words) > MAX_SEARCHED_WORDS:
        yield Need("unknown", "*")
    for each in launched(inner):
        if hides_subcommand(each) or ("xargs" in wrappers and len(each) == 1 and not does):
            yield Need("unknown", f"{os.path.basename(each[0])} ")
    if name != "git" and ROUTINE.match(" ".join([name, *arguments])):
        for path in outputs(arguments, cwd):  # like a redirect, this is not allowed along with the command
            yield file_need("write", located(cwd, path), deep=True)
    for script in scripts_in(inner):
        if depth < MAX_SHELLS:
            yield from line_needs(script, cwd, None, partial(thoroughly, depth=depth + 1))
        else:
            yield Need("unknown", "*")


def spellings(command: Command, expanded: list[str]) -> tuple[str, ...]:
    """All that a deny rule, an ask rule or a hook's `if` should take this command for."""
    forms = [expanded, *launched(command)]
    searched = list(forms) if len(command.words) <= MAX_SEARCHED_WORDS else [expanded]
    for words in searched:
        forms += without_options(words)
    return tuple(dict.fromkeys(" ".join(words) for words in forms))


def that_matter(words: tuple[Word, ...], cwd: str) -> tuple[Word, ...]:
    """Without `$?` after `echo`, which can only be a number, and a `git -C` that stays where it is."""
    match words:
        case (Word("echo"), *_):
            return tuple(word for word in words if not STATUS.fullmatch(word.raw))
        case (Word("git") as git, Word("-C"), Word(value=folder, known=True, expands=False), *rest):
            return (git, *rest) if real(os.path.join(cwd, folder)) == cwd else words
    return words


def launched(command: Command) -> Iterator[list[str]]:
    """The command itself and, after a program that starts others, whatever might be one."""
    values = [word.value for word in command.words]
    launcher = values and os.path.basename(values[0]) in LAUNCHERS
    for start, name in enumerate(values[: MAX_LAUNCHER_WORDS if launcher else 1]):
        yield from ([each, *values[start + 1 :]] for each in {name, os.path.basename(name)})


def scripts_in(command: Command) -> list[str]:
    """The line inside `sh -c LINE` or `eval LINE`."""
    for name, *arguments in launched(command):
        if name in SHELLS:
            rest = [each for each in arguments if not each.startswith("-")]
            if not rest:
                return ["$input"]  # it runs what it reads, which could be anything
            if name == "eval":
                return [" ".join(rest)]
            inline = name == "trap" or any(re.fullmatch(r"-\w*c\w*", each) for each in arguments)
            return rest if inline else []
    return []
