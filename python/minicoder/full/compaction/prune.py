"""Layers 2 and 3: swap results for one-line stubs. No call loses its result, and no model is asked."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from pydantic_core import to_json

from minicoder.full.common.tool_lookup import find
from minicoder.history import without_thinking
from minicoder.messages import Block, Message, text, text_of
from minicoder.tool import Access, Call, Tool

RECENT_SHARE = 0.2  # of the room, for the newest results
BYTES_PER_TOKEN = 3.5
IMAGE_TOKENS = 1_600
SMALL_TOKENS = 60  # a stub would save next to nothing
SUPERSEDED = "[Superseded: the same call was made again later.]"
CLEARED = "[This old result was cleared to save room.]"
STILL_TRUE = "The conversation was compacted. All of this still holds:"


@dataclass
class Batch:
    """A shorter history in the making. The real one stays as it is until the batch is committed."""

    messages: list[Message]
    room: float  # how many tokens of history the window can take
    uncleared: list[Message] = field(default_factory=list)  # the same messages before layer 3
    saved: dict[str, int] = field(default_factory=dict)

    def apply(self, layer: str, shorter: list[Message]) -> None:
        self.saved[layer] = estimate(self.messages) - estimate(shorter)
        self.messages = shorter


def prune(messages: list[Message], tools: Sequence[Tool], room: float) -> Batch:
    batch = Batch(list(pieces(messages)), room)
    batch.apply("thinking", without_thinking(batch.messages))  # any rewrite breaks its signatures
    batch.apply("superseded results", drop_superseded(batch.messages, tools))
    batch.uncleared = batch.messages
    batch.apply("old results", clear_old(batch.messages, tools, room * RECENT_SHARE))
    return batch


def pieces(messages: list[Message]) -> Iterator[Message]:
    """Part results from any words that follow them, so that a cut can fall between the two."""
    outdated = f"<system-reminder>\n{STILL_TRUE}"  # each batch adds a fresh copy
    for message in messages:
        blocks = [block for block in message["content"] if not text_of([block]).startswith(outdated)]
        for _, group in groupby(blocks, lambda block: block["type"] == "tool_result"):
            yield {"role": message["role"], "content": list(group)}


def weigh(block: Block) -> int:
    if block["type"] == "tool_result":
        return 20 + sum(map(weigh, block["content"]))
    return IMAGE_TOKENS if block["type"] == "image" else int(len(to_json(block)) / BYTES_PER_TOKEN)


def estimate(messages: Iterable[Message]) -> int:
    """Tokens, roughly. Only the provider can count them."""
    return sum(weigh(block) for message in messages for block in message["content"])


def drop_superseded(messages: list[Message], tools: Sequence[Tool]) -> list[Message]:
    seen, old = set[str](), set[str]()
    for call, access, result in newest_first(messages, tools):
        key = json.dumps([call.name, call.input], sort_keys=True)
        only_looks = access.kind == "read" or (access.kind == "run" and access.read_only)
        if key in seen:
            old.add(call.id)
        elif only_looks and not result["is_error"]:
            seen.add(key)
    return stubbed(messages, old, SUPERSEDED)


def clear_old(messages: list[Message], tools: Sequence[Tool], room: float) -> list[Message]:
    """Keep the newest results that fit in `room` tokens."""
    old = set[str]()
    for call, access, result in newest_first(messages, tools):
        room -= weigh(result)
        if room < 0 and access.kind != "internal":  # such as the user's answers, which no call brings back
            old.add(call.id)
    return stubbed(messages[:-1], old, CLEARED) + messages[-1:]  # the model has yet to see the last ones


def newest_first(messages: list[Message], tools: Sequence[Tool]) -> Iterator[tuple[Call, Access, Block]]:
    blocks = [block for message in messages for block in message["content"]]
    calls = {b["id"]: Call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"}
    for block in reversed(blocks):
        if block["type"] == "tool_result":
            call, access = calls[block["tool_use_id"]], Access("external")
            with suppress(Exception):  # the model's arguments may have been wrong
                if tool := find(tools, call.name):
                    access = tool.access(call)
            yield call, access, block


def stubbed(messages: list[Message], ids: set[str], stub: str) -> list[Message]:
    def swap(block: Block) -> Block:
        if block["type"] == "tool_result" and block["tool_use_id"] in ids and weigh(block) > SMALL_TOKENS:
            return {**block, "content": [text(stub)]}
        return block

    return [{**message, "content": list(map(swap, message["content"]))} for message in messages]
