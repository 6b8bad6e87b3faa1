"""Everything that the loop can tell whoever is watching."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Literal

from minicoder.messages import Block
from minicoder.tool import Call, Result


@dataclass(frozen=True)
class Usage:
    input: int = 0  # not counting what was read from the cache or written to it
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def minus(self, other: "Usage") -> "Usage":
        return Usage(
            self.input - other.input,
            self.output - other.output,
            self.cache_read - other.cache_read,
            self.cache_write - other.cache_write,
        )


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ThinkingDelta:
    text: str


@dataclass(frozen=True)
class CallReady:
    """A call's arguments are whole, though the reply may go on."""

    call: Call


@dataclass(frozen=True)
class Counted:
    """All that the server has counted for this request so far. It is owed even if no Reply follows."""

    usage: Usage
    model: str


@dataclass(frozen=True)
class Reply:
    """The model has finished speaking. `stop_reason` is the Messages API's word for why."""

    content: list[Block]
    stop_reason: str
    usage: Usage
    model: str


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
    """The loop is about to call the model once more, for this reason."""

    reason: str
    detail: str = ""


@dataclass(frozen=True)
class Retrying:
    """The request failed and will be sent again. What it streamed so far does not count."""

    error: str
    seconds: float


@dataclass(frozen=True)
class Notice:
    """Something for the user to know. The model does not see it."""

    text: str


@dataclass(frozen=True)
class Stopped:
    """Always the last event of a run."""

    reason: Literal["finished", "aborted", "budget", "hook", "turn_limit", "error", "refusal", "stuck"]
    detail: str = ""


Streamed = TextDelta | ThinkingDelta | CallReady | Counted | Reply
Event = Streamed | ToolStarted | ToolFinished | Again | Retrying | Notice | Stopped
Events = AsyncGenerator[Event, None]
