"""A model, to the rest of the agent: a request goes in, and events come out, ending in a Reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from minicoder.events import Events
from minicoder.messages import Json, Message, text
from minicoder.tool import Tool

CACHE = {"type": "ephemeral"}  # "keep everything up to here, for a few minutes"


@dataclass(frozen=True)
class Request:
    system: str
    tools: Sequence[Tool]
    messages: list[Message]
    max_tokens: int = 16_000


def request_body(model: str, request: Request) -> Json:
    return {
        "model": model,
        "max_tokens": request.max_tokens,
        "tools": [tool.spec() for tool in request.tools],
        "system": [{**text(request.system), "cache_control": CACHE}],  # for other conversations
        "messages": request.messages,
        "cache_control": CACHE,  # up to the last message, for the next request in this one
        "thinking": {"type": "adaptive", "display": "summarized"},
    }


Model = Callable[[Request], Events]


class ModelError(Exception):
    """A request failed."""
