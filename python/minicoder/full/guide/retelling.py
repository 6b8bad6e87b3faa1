"""The conversation as a small model is shown it: plain text, with each call as the JSON that it wrote."""

import json
import re

from minicoder.full.guide import moves
from minicoder.full.guide.moves import ANSWER
from minicoder.messages import Block, Json, Message, text, text_of


def retold(messages: list[Message], root: str) -> list[Message]:
    told = []
    for message in messages:
        if message["role"] == "assistant":
            content = [text(as_moves(message["content"]))]
        else:
            content = [text("\n\n".join(as_words(block, root) for block in message["content"]))]
        told.append({"role": message["role"], "content": content})
    return told


def as_moves(content: list[Block]) -> str:
    calls = [block for block in content if block["type"] == "tool_use"]
    if not calls:
        return as_json(ANSWER, {"text": text_of(content)})
    return "\n".join(as_json(call["name"], {k: v for k, v in call["input"].items() if k != "output_mode"}) for call in calls)


def as_json(name: str, arguments: Json) -> str:
    return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)


def as_words(block: Block, root: str) -> str:
    if block["type"] != "tool_result":
        return text_of([block])
    words = text_of(block["content"])
    if block["is_error"]:
        return f"Error:\n{words.replace(root, '')}"
    if moves.WHOLE:
        words = re.sub(r"(?m)^\d+\t", "", words)
    return f"Result:\n{words}"
