"""Layers 2 and 3: swap results for one-line stubs. No call loses its result; no model is asked."""

import json

from minicoder.messages import Block, Message, text

BYTES_PER_TOKEN = 3.5
SUPERSEDED = "[Superseded: the same call was made again later.]"
CLEARED = "[This old result was cleared to save room.]"


def estimate(value: object) -> int:
    """Tokens, roughly. Only the provider can count them."""
    return int(len(json.dumps(value)) / BYTES_PER_TOKEN)


def newest_first(messages: list[Message], kind: str) -> list[Block]:
    blocks = [block for message in messages for block in message["content"]]
    return [block for block in reversed(blocks) if block["type"] == kind]


def drop_superseded(messages: list[Message]) -> list[Message]:
    seen: list[object] = []
    old = set()
    for call in newest_first(messages, "tool_use"):
        if (call["name"], call["input"]) in seen:
            old.add(call["id"])
        seen.append((call["name"], call["input"]))
    return stubbed(messages, old, SUPERSEDED)


def clear_old(messages: list[Message], room: float) -> list[Message]:
    """Keep the newest results that fit in `room` tokens, and all that the model has yet to see."""
    old = set()
    for result in newest_first(messages[:-1], "tool_result"):
        room -= estimate(result)
        if room < 0:
            old.add(result["tool_use_id"])
    return stubbed(messages, old, CLEARED)


def stubbed(messages: list[Message], call_ids: set[str], stub: str) -> list[Message]:
    def swap(block: Block) -> Block:
        if block.get("tool_use_id") in call_ids:
            return {**block, "content": [text(stub)]}
        return block

    return [{**each, "content": [swap(block) for block in each["content"]]} for each in messages]
