"""The shapes that a stored message may have, for pydantic to check a transcript against."""

from typing import Literal

from typing_extensions import TypedDict  # before Python 3.12, pydantic can check only this one

from minicoder.messages import Json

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


StoredBlock = Text | Image | Thinking | RedactedThinking | ToolUse | ToolResult


class StoredMessage(TypedDict):
    role: Role
    content: list[StoredBlock]
