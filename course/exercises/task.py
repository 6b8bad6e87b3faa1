"""What a chapter's exercise.py is written with. It knows no chapter's code."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

MAX_SHOWN_CHARS = 600


class Dice(random.Random):
    """Every fixture is drawn from here, so that an answer cannot be learnt by heart."""

    def word(self) -> str:
        return "".join(self.choice("bdfgklmnprtvz") + self.choice("aiou") for _ in range(4))

    def words(self, count: int) -> list[str]:
        return [self.word() for _ in range(count)]


Rule = Callable[[Dice], Awaitable[None] | None]
R = TypeVar("R", bound=Rule)


@dataclass(frozen=True)
class Task:
    """Write it with literals only: it is also read where the chapter cannot be imported."""

    title: str
    file: str  # in the working copy; stretch.py is made from exercise.py's own definitions
    symbols: tuple[str, ...]  # the functions whose bodies are taken out
    brief: str
    hints: tuple[str, str, str]
    rules: list[Rule] = field(default_factory=list)

    def rule(self, check: R) -> R:
        """A check's docstring is a line of the task, so nothing is judged that was not asked for."""
        self.rules.append(check)
        return check


class Broken(BaseException):
    """A rule does not hold. Not an Exception, because the code under test may rightly catch those."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Broken(complaint)


def expect(what: str, seen: object, expected: object) -> None:
    if seen != expected:
        raise Broken(f"{what}\n  expected: {shown(expected)}\n  but saw:  {shown(seen)}")


def expect_in(what: str, seen: str, *parts: str) -> None:
    for part in parts:
        require(part in seen, f"{what}\n  should hold: {shown(part)}\n  but it is:   {shown(seen)}")


def shown(value: object) -> str:
    words = repr(value)
    return words if len(words) <= MAX_SHOWN_CHARS else f"{words[:MAX_SHOWN_CHARS]} ..."
