"""Everything that the loop can tell whoever is watching."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Literal

from minicoder.messages import Block
from minicoder.tool import Call, Result


@dataclass(frozen=True)
class Usage:
    input: int = 0  # tokens, not counting those read from the cache or written to it
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ThinkingDelta:
    text: str


@dataclass(frozen=True)
class CallReady:
    call: Call  # its arguments are whole, though the reply may go on


@dataclass(frozen=True)
class Counted:
    usage: Usage  # all that the server has counted so far, which is owed even if no Reply follows
    model: str


@dataclass(frozen=True)
class Reply:
    content: list[Block]
    stop_reason: str
    usage: Usage
    model: str = ""


@dataclass(frozen=True)
class ToolStarted:
    call: Call
    title: str


@dataclass(frozen=True)
class ToolFinished:
    call: Call
    result: Result
    seconds: float = 0.0


@dataclass(frozen=True)
class Again:
    """The model is about to be asked once more, for this reason."""

    reason: str  # the full agent has more reasons: docs/reference/library.md lists them
    detail: str = ""


@dataclass(frozen=True)
class Retrying:
    error: str  # what the failed request streamed does not count
    seconds: float


@dataclass(frozen=True)
class Stopped:
    """Always the last event of a run."""

    reason: Literal[
        "finished", "aborted", "error", "refusal", "turn_limit", "budget", "hook", "stuck"
    ]
    detail: str = ""


@dataclass(frozen=True)
class Notice:
    text: str  # for the user; the model does not see it


Progress = TextDelta | ThinkingDelta | CallReady | Reply | ToolStarted | ToolFinished
Event = Progress | Again | Retrying | Stopped | Notice | Counted
Events = AsyncGenerator[Event, None]
