"""One request and its reply, put together from the stream as it passes. It never sees a header or a key."""

import itertools
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from mock_model.backend import Json
from mock_model.streaming import delta_text


@dataclass
class Span:
    start: float
    end: float | None = None  # None if the block was never finished


@dataclass
class Exchange:
    """Times are from `time.time()`."""

    protocol: str  # "messages", "chat" or "responses"
    raw: bytes = field(default=b"", repr=False)  # the body as it arrived
    body: Json = field(default_factory=dict, repr=False)  # the same, parsed
    request: Json = field(default_factory=dict)  # in the Messages shape; empty if its format was refused
    status: int = 200
    error: str | None = None  # also set when a stream fails after its 200
    content: list[Json] = field(default_factory=list)
    stop_reason: str | None = None
    usage: Json = field(default_factory=dict)
    arrived: float = field(default_factory=time.time)
    first_event: float | None = None
    spans: list[Span] = field(default_factory=list)  # one for each block of `content`
    ended: float | None = None


@dataclass
class Recording:
    """Fills in an exchange, and keeps what the wire formats need besides."""

    exchange: Exchange
    head: Json = field(default_factory=dict)  # the message without its content and usage
    deltas: list[list[str]] = field(default_factory=list)
    calls: int = 0  # tool calls begun so far
    sequence: Iterator[int] = field(default_factory=itertools.count)  # for protocols that number their frames

    def add(self, event: Json) -> None:
        exchange, now = self.exchange, time.time()
        match event["type"]:
            case "message_start":
                self.head = dict(event["message"])
                exchange.first_event = now
                exchange.usage.update(event["message"]["usage"])
            case "content_block_start":
                exchange.content.append(dict(event["content_block"]))
                exchange.spans.append(Span(now))
                self.deltas.append([])
                if event["content_block"]["type"] == "tool_use":
                    self.calls += 1
            case "content_block_delta" if event["delta"]["type"] == "signature_delta":
                exchange.content[event["index"]]["signature"] = event["delta"]["signature"]
            case "content_block_delta":
                self.deltas[event["index"]].append(delta_text(event))
            case "content_block_stop":
                exchange.spans[event["index"]].end = now
                self.fill(event["index"])
            case "message_delta":
                self.head.update(event["delta"])
                exchange.stop_reason = event["delta"]["stop_reason"]
                exchange.usage.update({key: n for key, n in event["usage"].items() if n is not None})
            case "message_stop":
                self.end()

    def end(self) -> None:
        for index, span in enumerate(self.exchange.spans):
            if span.end is None:
                self.fill(index)
        self.exchange.ended = self.exchange.ended or time.time()

    def text(self, index: int) -> str:
        """All that was sent of a block. For a tool call that is its JSON, whole or not."""
        return "".join(self.deltas[index])

    def fill(self, index: int) -> None:
        block = self.exchange.content[index]
        if block["type"] in ("text", "thinking"):
            block[block["type"]] = self.text(index)
        elif block["type"] == "tool_use":
            try:
                block["input"] = json.loads(self.text(index))
            except ValueError:
                block["input"] = {}  # cut short
