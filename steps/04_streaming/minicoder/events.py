"""Everything that the loop can tell whoever is watching."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from minicoder.messages import Block
from minicoder.tool import Call, Result


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class CallReady:
    call: Call  # its arguments are whole, though the reply may go on


@dataclass(frozen=True)
class Reply:
    content: list[Block]
    stop_reason: str


@dataclass(frozen=True)
class ToolStarted:
    call: Call
    title: str


@dataclass(frozen=True)
class ToolFinished:
    call: Call
    result: Result


Event = TextDelta | CallReady | Reply | ToolStarted | ToolFinished
Events = AsyncGenerator[Event, None]
