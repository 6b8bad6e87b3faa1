"""Break a call down into what it needs permission for. This module decides nothing."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from minicoder.permissions.rules import Need

# The part of the shell's language that we know: words, plain quotes, and what joins commands.
COMMAND = re.compile(r"""((?:[\w @%+=:,./-]|'[^']*'|"[^"$`\\]*")+)(?:&&|\|\||[;|\n]|\Z)""")
READERS = {"cat": "n", "echo": "n", "head": "0123456789n", "ls": "1aFhlt", "pwd": "", "wc": "clw"}
# After one of these, words do not mean what they seem to: it moves, or starts something else.
LAUNCHERS = "builtin|command|doas|env|exec|find|nice|nohup|setsid|stdbuf|sudo|time|timeout|xargs"
SHELL_WORDS = "cd|pushd|eval|source|trap|do|for|if|then|until|while"
INDIRECT = re.compile(rf"{LAUNCHERS}|{SHELL_WORDS}|\w*sh|\.|.*[=/].*")


def file_needs(kind: str, path: Path, guessed: bool = False) -> Iterator[Need]:
    """A link counts under both of its names, and what may not be read may not be changed."""
    for name in {os.path.abspath(path), os.path.realpath(path)}:
        yield Need(kind, name, guessed=guessed)
        yield Need("read", name, guessed=guessed)


def line_needs(line: str, root: Path) -> Iterator[Need]:
    if COMMAND.sub("", line).strip():  # a $, a *, a > or the like is left over
        yield Need("unknown", line)
    for command in COMMAND.findall(line):
        name, *arguments = shlex.split(command) or ["pwd"]
        options = "".join(word[1:] for word in arguments if word.startswith("-"))
        understood = name in READERS and set(options) <= set(READERS[name])
        yield Need("run", " ".join([name, *arguments]), understood)
        if INDIRECT.fullmatch(name) or shlex.join([name, *arguments]).startswith("git -"):
            yield Need("unknown", command)
        for word in arguments:
            yield from file_needs("read" if understood else "write", root / word, not understood)
