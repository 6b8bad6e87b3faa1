"""What a model is to the rest of the agent: a request goes in, and events stream out, ending with a Reply."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import from_json

from minicoder.events import Events
from minicoder.messages import Json, Message
from minicoder.tool import Tool

DEFAULT_MODEL = "claude-sonnet-5-6"
MALFORMED = "INVALID_JSON"
OVERFLOW = re.compile(r"prompt is too long|context[_ ](length|window|size)|request_too_large")


@dataclass(frozen=True)
class Request:
    system: str
    tools: Sequence[Tool]
    messages: list[Message]
    max_tokens: int = 16_000


Model = Callable[[Request], Events]


class ModelError(Exception):
    """A request failed. `status` is the HTTP status, or 0 if the connection or the stream broke."""

    def __init__(self, message: str, status: int = 0, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers or {}

    @property
    def overflow(self) -> bool:
        return self.status in (400, 413) and bool(OVERFLOW.search(str(self)))


def explain(body: object) -> str:
    """The sentence inside an API's error body, with its code."""
    match body:
        case [inner] | {"error": inner}:
            return explain(inner)
        case {"message": str(message), **rest}:
            code = rest.get("code") if isinstance(rest.get("code"), str) else rest.get("type")
            return f"{message} ({code})" if code else message
    return body[:500] if isinstance(body, str) else ""


def parse_arguments(raw: str) -> Json:
    """Never repair broken JSON: half a Write, made whole, would save half a file."""
    with suppress(ValueError):
        if isinstance(arguments := from_json(raw.strip() or "{}", allow_inf_nan=False), dict):
            return arguments
    return {MALFORMED: ascii(raw[:200])}
