"""A conversation is a list of messages: plain JSON, in the Messages API's own shape."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]
Block = Json  # one part of a message: some text, a call or a result
Message = Json  # a role, and a list of blocks


def text(words: str) -> Block:
    """A file's name can hold characters that no API accepts. Each becomes a question mark."""
    return {"type": "text", "text": words.encode(errors="replace").decode()}


def reminder(words: str) -> Block:
    """Words from the harness. They travel in a user message, so we mark them as not the user's."""
    words = words.replace("</system-reminder", "&lt;/system-reminder")  # so they cannot end the tag
    return text(f"<system-reminder>\n{words}\n</system-reminder>")


def text_of(blocks: Iterable[Block]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def is_reminder(block: Block) -> bool:
    return text_of([block]).startswith("<system-reminder>")
