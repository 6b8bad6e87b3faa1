"""Layers 2 and 3, with an eye to what each call did: some results cannot be fetched again."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from pydantic_core import to_json

from minicoder.compaction.prune import BYTES_PER_TOKEN, CLEARED, SUPERSEDED, newest_first, stubbed
from minicoder.full.common.tool_lookup import find
from minicoder.history import without_thinking
from minicoder.messages import Block, Message, text_of
from minicoder.tool import Access, Call, Tool

RECENT_SHARE = 0.2  # of the room, for the newest results
IMAGE_TOKENS = 1_600
RESULT_TOKENS = 20  # for its id and its tags
SMALL_TOKENS = 60  # a stub would save next to nothing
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
        return RESULT_TOKENS + sum(weigh(part) for part in block["content"])
    if block["type"] == "image":
        return IMAGE_TOKENS
    return int(len(to_json(block)) / BYTES_PER_TOKEN)


def estimate(messages: Iterable[Message]) -> int:
    """Tokens, roughly. Only the provider can count them."""
    return sum(weigh(block) for message in messages for block in message["content"])


def drop_superseded(messages: list[Message], tools: Sequence[Tool]) -> list[Message]:
    """Only a later call that just looked, and that worked, takes an earlier one's place."""
    seen = set()
    old = set()
    for call, access, result in outcomes(messages, tools):
        key = json.dumps([call.name, call.input], sort_keys=True)
        only_looks = access.kind == "read" or (access.kind == "run" and access.read_only)
        if key in seen and weigh(result) > SMALL_TOKENS:
            old.add(call.id)
        if only_looks and not result["is_error"]:
            seen.add(key)
    return stubbed(messages, old, SUPERSEDED)


def clear_old(messages: list[Message], tools: Sequence[Tool], room: float) -> list[Message]:
    """Keep the newest results that fit in `room` tokens."""
    old = set()
    for call, access, result in outcomes(messages, tools):
        room -= weigh(result)
        replaceable = access.kind != "internal"  # no call brings the user's answers back
        if room < 0 and replaceable and weigh(result) > SMALL_TOKENS:
            old.add(call.id)
    return stubbed(messages[:-1], old, CLEARED) + messages[-1:]  # the model has yet to see the last ones


def outcomes(messages: list[Message], tools: Sequence[Tool]) -> Iterator[tuple[Call, Access, Block]]:
    """Each call with what it touched and its result, the newest first."""
    calls = {}
    for block in newest_first(messages, "tool_use"):
        calls[block["id"]] = Call(block["id"], block["name"], block["input"])
    for result in newest_first(messages, "tool_result"):
        call = calls[result["tool_use_id"]]
        yield call, access_of(call, tools), result


def access_of(call: Call, tools: Sequence[Tool]) -> Access:
    tool = find(tools, call.name)
    with suppress(Exception):  # the model's arguments may have been wrong
        if tool:
            return tool.access(call)
    return Access("external")
