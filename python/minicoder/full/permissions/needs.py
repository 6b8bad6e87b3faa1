"""The book's Need, with all that the full agent can find out about one. This module decides nothing."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

from minicoder.permissions import rules as book

MAX_FILES = 20_000  # under one recursive command or wildcard

Listing = Callable[[], list[str] | None]  # gives None if the files cannot be listed


class Hidden(Enum):
    """What could not be worked out about a line."""

    COMMAND = auto()  # it could run anything
    ARGUMENTS = auto()  # the words that follow the need's target, such as "git log "
    FILES = auto()  # which files it reaches
    FLOW = auto()  # only how its steps bear on each other: it has a variable, a loop or the like


@dataclass(frozen=True)
class Reach:
    """Files that a command might open, though we cannot say that it will."""

    kind: str  # "read" or "write"
    files: Listing
    unbounded: bool = False  # it might go beyond these too


@dataclass(frozen=True, kw_only=True)
class Need(book.Need):
    aliases: tuple[str, ...] = ()  # other ways to spell the target
    by: str = ""  # the command that this file is an argument of
    line: str = ""  # the whole command line, which an allow rule may name exactly
    under: Listing | None = None  # the further files that it reaches
    reaches: tuple[Reach, ...] = ()  # of a command that is not understood
    hidden: Hidden | None = None  # of an "unknown" need


def unknown(hidden: Hidden, start: str = "") -> Need:
    return Need("unknown", start, hidden=hidden)


def real(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(path).replace(os.sep, "/")


def file_need(kind: str, path: str, by: str = "", *, deep: bool = False) -> Need:
    """Its target is the real file. If a link led there, the link's name is an alias."""
    target = real(path)
    spelled = os.path.abspath(path).replace(os.sep, "/")
    aliases = (spelled,) if spelled != target else ()
    under = None
    if deep and os.path.isdir(target):
        under = cache(partial(files_under, target))
    return Need(kind, target, aliases=aliases, by=by, under=under)


def files_under(top: str) -> list[str] | None:
    found = []
    for folder, _, names in os.walk(top):
        for name in names:
            found.append(f"{folder}/{name}".replace(os.sep, "/"))
        if len(found) > MAX_FILES:
            return None
    return found
