"""A conversation is a list of these dictionaries: plain JSON, in the Messages API's own shape."""

from collections.abc import Iterable
from typing import Any, Literal

from typing_extensions import TypedDict  # before Python 3.12, pydantic can check only this one

Json = dict[str, Any]
Role = Literal["user", "assistant"]


class Text(TypedDict):
    type: Literal["text"]
    text: str


class Image(TypedDict):
    type: Literal["image"]
    source: Json


class Thinking(TypedDict):
    """The model's reasoning, signed by the provider. It goes back exactly as it came."""

    type: Literal["thinking"]
    thinking: str
    signature: str


class RedactedThinking(TypedDict):
    type: Literal["redacted_thinking"]
    data: str


class ToolUse(TypedDict):
    type: Literal["tool_use"]
    id: str
    name: str
    input: Json


class ToolResult(TypedDict):
    type: Literal["tool_result"]
    tool_use_id: str
    content: list[Text | Image]
    is_error: bool


Block = Text | Image | Thinking | RedactedThinking | ToolUse | ToolResult


class Message(TypedDict):
    role: Role
    content: list[Block]


def text(words: str) -> Text:
    # A file name that is not UTF-8 reaches Python as lone surrogates, which no API accepts.
    return {"type": "text", "text": words.encode(errors="replace").decode()}


def reminder(words: str) -> Text:
    """Words from the harness. They travel in a user message, so they are marked as not the user's."""
    words = words.replace("</system-reminder", "&lt;/system-reminder")  # what it quotes cannot end it
    return text(f"<system-reminder>\n{words}\n</system-reminder>")


def is_reminder(block: Block) -> bool:
    return block["type"] == "text" and block["text"].startswith("<system-reminder>")


def text_of(blocks: Iterable[Block]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")
