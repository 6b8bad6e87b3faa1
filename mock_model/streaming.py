"""Finished blocks in, Messages stream events out: in small pieces, at a pace, and cut where asked."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace

from mock_model.backend import Json
from mock_model.prompt import BYTES_PER_TOKEN, first_tokens, text_tokens, utf8

PIECE = 24  # characters in a delta
DELTAS = {
    "text": ("text_delta", "text"),
    "thinking": ("thinking_delta", "thinking"),
    "tool_use": ("input_json_delta", "partial_json"),
}


@dataclass(frozen=True)
class Part:
    """A block as it travels: an empty opening, then text. For a tool call the text is JSON."""

    opening: Json
    text: str
    signature: str = ""


def part(block: Json) -> Part:
    if block["type"] == "tool_use":
        return Part({**block, "input": {}}, json.dumps(block["input"], ensure_ascii=False))
    if block["type"] == "thinking":
        return Part({**block, "thinking": "", "signature": ""}, block["thinking"], block["signature"])
    return Part({"type": "text", "text": ""}, block["text"])


def size(parts: list[Part]) -> int:
    return sum(text_tokens(part.text) for part in parts)


def within(parts: list[Part], tokens: int) -> list[Part]:
    """As much of the reply as fits, wherever that leaves off: even in the middle of a call's JSON."""
    kept: list[Part] = []
    for part in parts:
        if text_tokens(part.text) > tokens:
            return [*kept, replace(part, text=first_tokens(part.text, tokens))] if tokens else kept
        kept.append(part)
        tokens -= text_tokens(part.text)
    return kept


def broken_off(parts: list[Part]) -> list[Part]:
    """The reply up to the middle of its last block, so that earlier tool calls arrive whole."""
    if not parts:
        return []
    *whole, last = parts
    half = (len(last.text) + 1) // 2
    return [*whole, replace(last, text=last.text[:half])]


def block_events(parts: list[Part]) -> Iterator[Json]:
    for index, part in enumerate(parts):
        kind, key = DELTAS[part.opening["type"]]
        deltas = [{"type": kind, key: part.text[i : i + PIECE]} for i in range(0, len(part.text), PIECE)]
        if part.signature:
            deltas.append({"type": "signature_delta", "signature": part.signature})
        yield {"type": "content_block_start", "index": index, "content_block": part.opening}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}


async def paced(events: list[Json], pace: float) -> AsyncIterator[Json]:
    due = time.monotonic()  # a running deadline, so that oversleeping does not add up
    for event in events:
        if pace and event["type"] == "content_block_delta":
            due += len(utf8(delta_text(event))) / BYTES_PER_TOKEN / pace
            await asyncio.sleep(due - time.monotonic())
        yield event


def delta_text(event: Json) -> str:
    return "".join(event["delta"].get(key, "") for _, key in DELTAS.values())
