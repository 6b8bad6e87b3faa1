"""The agent's events as the lines of stream-json, which are shaped like the Messages API's."""

import json
from collections.abc import Iterator
from dataclasses import astuple
from uuid import uuid4

from minicoder.events import (
    Again,
    CallReady,
    Event,
    Reply,
    Retrying,
    Stopped,
    TextDelta,
    ThinkingDelta,
    ToolFinished,
    Usage,
)
from minicoder.messages import Block, Json

USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def named(names: tuple[str, ...], usage: Usage) -> dict[str, int]:
    return dict(zip(names, astuple(usage), strict=True))


class Lines:
    """Those of one agent. With `partial`, each reply is also given piece by piece."""

    def __init__(self, parent: str | None, model: str, *, partial: bool) -> None:
        self.parent = parent
        self.model = model  # a reply names its own only when it is whole
        self.partial = partial
        self.reply_id = ""  # of the reply that has begun, if one has
        self.index = -1  # of its latest block
        self.open_kind = ""  # that block's type, until it is closed

    def of(self, event: Event) -> Iterator[Json]:
        reply_id = self.reply_id or f"msg_{uuid4().hex}"
        if self.partial:
            for piece in self.pieces(event, reply_id):
                yield {"type": "stream_event", "event": piece, "parent_tool_use_id": self.parent}
        match event:
            case Reply():
                message = message_of(event, reply_id)
                yield {"type": "assistant", "message": message, "parent_tool_use_id": self.parent}
            case ToolFinished(call, result):
                message = {"role": "user", "content": [result.block(call.id)]}
                yield {"type": "user", "message": message, "parent_tool_use_id": self.parent}
            case Retrying(error, seconds):
                retry = {"subtype": "api_retry", "error": error, "retry_delay_ms": round(seconds * 1000)}
                yield {"type": "system", **retry, "parent_tool_use_id": self.parent}

    def pieces(self, event: Event, reply_id: str) -> Iterator[Json]:
        if isinstance(event, TextDelta | ThinkingDelta | CallReady | Reply) and not self.reply_id:
            self.reply_id = reply_id
            empty = message_of(Reply([], "", Usage(), self.model), reply_id)
            yield {"type": "message_start", "message": empty}
        match event:
            case TextDelta(words):
                yield from self.add({"type": "text", "text": ""}, {"type": "text_delta", "text": words})
            case ThinkingDelta(words):
                block: Block = {"type": "thinking", "thinking": "", "signature": ""}
                yield from self.add(block, {"type": "thinking_delta", "thinking": words})
            case CallReady(call):
                block = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
                yield from self.add(
                    block, {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
                )
                yield from self.close_block()
            case Reply(_, stop_reason, usage):
                yield from self.close_block()
                delta = {"stop_reason": stop_reason, "stop_sequence": None}
                yield {"type": "message_delta", "delta": delta, "usage": named(USAGE, usage)}
                yield from self.close_reply()
            case Retrying() | Again() | Stopped() if self.reply_id:  # it was never finished
                yield from self.close_block()
                yield from self.close_reply()

    def add(self, block: Block, delta: Json) -> Iterator[Json]:
        if self.open_kind != block["type"]:
            yield from self.close_block()
            self.open_kind = block["type"]
            self.index += 1
            yield {"type": "content_block_start", "index": self.index, "content_block": block}
        yield {"type": "content_block_delta", "index": self.index, "delta": delta}

    def close_block(self) -> Iterator[Json]:
        if self.open_kind:
            self.open_kind = ""
            yield {"type": "content_block_stop", "index": self.index}

    def close_reply(self) -> Iterator[Json]:
        self.reply_id = ""
        self.index = -1
        yield {"type": "message_stop"}


def message_of(reply: Reply, reply_id: str) -> Json:
    return {
        "id": reply_id,
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": reply.content,
        "stop_reason": reply.stop_reason or None,
        "usage": named(USAGE, reply.usage),
    }
