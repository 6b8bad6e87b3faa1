"""The Messages API, streamed: pieces of blocks come in, and whole blocks come out."""

import json
from collections.abc import Iterator
from contextlib import suppress

import anthropic

from minicoder.events import CallReady, Event, Events, Reply, TextDelta, ThinkingDelta, Usage
from minicoder.messages import Block, Json
from minicoder.model import Model, ModelError, Request, request_body
from minicoder.tool import Call


class Accumulator:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.arguments = ""  # the JSON of the call that is arriving
        self.counts: Json = {}
        self.stop_reason = ""

    def add(self, event: Json) -> Iterator[Event]:
        match event:
            case {"type": "message_start", "message": {"usage": counts}}:
                self.counts = counts
            case {"type": "content_block_start", "content_block": block}:
                self.blocks.append(block)
                self.arguments = ""
            case {"delta": {"type": "text_delta", "text": piece}}:
                self.blocks[-1]["text"] += piece
                yield TextDelta(piece)
            case {"delta": {"type": "thinking_delta", "thinking": piece}}:
                self.blocks[-1]["thinking"] += piece
                yield ThinkingDelta(piece)
            case {"delta": {"type": "signature_delta", "signature": signature}}:
                self.blocks[-1]["signature"] = signature
            case {"delta": {"type": "input_json_delta", "partial_json": piece}}:
                self.arguments += piece
            case {"type": "content_block_stop"} if self.blocks[-1]["type"] == "tool_use":
                block = self.blocks[-1]
                with suppress(ValueError):  # never repair it: half a Write would save half a file
                    block["input"] = json.loads(self.arguments)
                yield CallReady(Call(block["id"], block["name"], block["input"]))
            case {"type": "message_delta", "delta": delta}:
                self.stop_reason = delta["stop_reason"]
                self.counts["output_tokens"] = event["usage"]["output_tokens"]

    def reply(self) -> Reply:
        if not self.stop_reason:  # a stream that closes early raises nothing by itself
            raise ModelError("The reply ended before it was complete.")
        return Reply(self.blocks, self.stop_reason, usage_from(self.counts))


def usage_from(counts: Json) -> Usage:
    kinds = ("input", "output", "cache_read_input", "cache_creation_input")
    return Usage(*[counts.get(f"{kind}_tokens") or 0 for kind in kinds])


def anthropic_model(name: str) -> Model:
    client = anthropic.AsyncAnthropic(max_retries=0)  # it cannot retry a broken stream, and we can

    async def stream(request: Request) -> Events:
        body = request_body(name, request)
        accumulator = Accumulator()
        try:
            async with await client.messages.create(**body, stream=True) as pieces:
                async for piece in pieces:
                    for event in accumulator.add(piece.to_dict()):
                        yield event
        except anthropic.APIError as error:
            raise ModelError(error.message, getattr(error, "status_code", 0)) from error
        yield accumulator.reply()

    return stream
