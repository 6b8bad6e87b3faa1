"""A closer look at a command: the long table, git's diffs, and what `timeout`, `sudo` or `sh -c` starts."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from minicoder.permissions.git_history import shows_contents
from minicoder.permissions.listings import searched_files, shown_files
from minicoder.permissions.more_commands import more_effects
from minicoder.permissions.needs import LAUNCHERS, SHELLS, Need, argv, command_needs, line_needs, real
from minicoder.permissions.shell import Command, Word

MAX_SHELLS = 3  # one inside another
MAX_LAUNCHER_WORDS = 32  # how far behind `sudo` or `find` to look for a command
STATUS = re.compile(r'[\w=:]*\$\?|"[^"$`\\]*\$\?[^"$`\\]*"')
WRAPPER = re.compile(r"(?:(?:timeout [\d.]+[smh]?|time|nice|nohup|stdbuf -\w+|command|builtin|xargs) (?!-))*")


def thoroughly(command: Command, cwd: str, trusted: str | None, depth: int = 0) -> Iterator[Need]:
    found = WRAPPER.match(" ".join(word.raw for word in command.words))
    wrappers = found[0].split() if found else []
    words = command.words[len(wrappers) :]  # `timeout 5 make` is judged as `make`
    inner = replace(command, words=that_matter(words, cwd))
    name, *arguments = argv(inner, cwd)
    does, searches = more_effects(name, arguments, cwd, trusted), list[str]()
    if does and name in ("grep", "rg") and all(word.known for word in inner.words):
        searches = [each for each in does.searches if os.path.isdir(os.path.join(cwd, each))]
        does = replace(does, reads=(*does.reads, *does.searches), searches=())
    aliases = tuple(" ".join(words) for words in launched(command))
    for need in command_needs(inner, cwd, does):
        if need.kind != "run":
            yield need
            continue
        understood = need.understood and "xargs" not in wrappers  # it adds arguments that we cannot see
        yield replace(need, aliases=(*need.aliases, *aliases), understood=understood)
        if understood and name == "git" and shows_contents(arguments):
            yield Need("read", cwd, by=need.target, under=partial(shown_files, arguments, cwd))
        for folder in searches:
            files = partial(searched_files, name, arguments, folder, cwd)
            yield Need("read", real(os.path.join(cwd, folder)), by=need.target, under=files)
    for script in scripts_in(inner):
        if depth < MAX_SHELLS:
            yield from line_needs(script, cwd, None, partial(thoroughly, depth=depth + 1))
        else:
            yield Need("unknown", "*")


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
