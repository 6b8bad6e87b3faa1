"""Everything that the loop can tell whoever is watching."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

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
class Stopped:
    """Always the last event of a run."""

    reason: str


Streamed = TextDelta | ThinkingDelta | CallReady | Counted | Reply
Event = Streamed | ToolStarted | ToolFinished | Stopped
Events = AsyncGenerator[Event, None]
