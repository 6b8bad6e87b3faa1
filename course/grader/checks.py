"""What is checked, and how a check can end."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    expected: str
    section: str  # the anchor, on its chapter's page, of the section that teaches it


@dataclass(frozen=True)
class Verdict:
    check: Check
    status: Literal["passed", "failed", "not reached"]
    seen: str = ""
    request: int = 0  # for a failure: how many requests the server had had by then


class Failure(Exception):
    """This check has failed, and the next can still be tried. The message says what was seen."""


class Breakdown(Failure):
    """The conversation cannot go on: the agent has ended, or it hangs."""


def expect(condition: object, seen: str) -> None:
    if not condition:
        raise Failure(seen)


def expect_in(words: str, result: str) -> None:
    expect(words in result, f"The result should hold {words!r}, but it was {excerpt(result)}.")


def excerpt(text: str) -> str:
    if len(text) > 300:
        return f"{text[:300]!r} and {len(text) - 300:,} more characters"
    return repr(text)
