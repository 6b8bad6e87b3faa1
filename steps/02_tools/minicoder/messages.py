"""A conversation is a list of messages: plain JSON, in the Messages API's own shape."""

from typing import Any

Json = dict[str, Any]
Block = Json  # one part of a message: some text, a call or a result


def text(words: str) -> Block:
    """A file's name can hold characters that no API accepts. Each becomes a question mark."""
    return {"type": "text", "text": words.encode(errors="replace").decode()}
