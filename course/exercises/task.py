"""What a chapter's exercise.py is written with. It knows no chapter's code."""

import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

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
class Edit:
    file: str
    old: str
    new: str

    def applied(self, files: Mapping[str, str]) -> dict[str, str]:
        source = files.get(self.file, "")
        if source.count(self.old) != 1:
            raise ValueError(
                f"This exercise changes {self.old!r} in the chapter's {self.file}, which has it "
                f"{source.count(self.old)} times, not once. If you have edited the chapter, undo that."
            )
        return {**files, self.file: source.replace(self.old, self.new)}


@dataclass(frozen=True)
class Scene:
    """What an agent is asked, and what it meets."""

    prompts: Sequence[str]  # each is one launch
    options: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    replies: Sequence[Any] = ()  # for mock_model's `script`; with none, the mock decides for itself
    faults: Sequence[str | None] = ()
    answer: str | None = None  # typed at every question
    window: int = 200_000
    pace: float = 0


@dataclass(frozen=True, kw_only=True)
class Task:
    """It may use nothing of its chapter's: it is also read where that cannot be imported."""

    title: str
    brief: str
    hints: tuple[str, str, str]
    edits: Sequence[Edit]  # what turns the chapter into the learner's copy
    rules: list[Rule] = field(default_factory=list)

    def rule(self, check: R) -> R:
        """A check's docstring is a line of the task, so nothing is judged that was not asked for."""
        self.rules.append(check)
        return check


@dataclass(frozen=True, kw_only=True)
class Extension(Task):
    """A function to write. The edits make the agent call it."""

    function: str  # in exercise.py, which so holds the answer


@dataclass(frozen=True, kw_only=True)
class Repair(Task):
    """A fault to find. The edits add a feature that has it."""

    scene: Scene  # the run that is recorded
    cause: str
    fix: Sequence[Edit]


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
