"""A model, to the rest of the agent: a request goes in, and events come out, ending in a Reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from minicoder.events import Events, Reply
from minicoder.messages import Json, Message, text, text_of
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

    def __init__(self, message: str, status: int = 0, headers: Mapping[str, str] | None = None):
        super().__init__(message)
        self.status = status  # HTTP's, or 0 if the connection or the stream broke
        self.headers = headers or {}


async def complete(model: Model, system: str, prompt: str, max_tokens: int = 4000) -> str:
    """One question and its answer, outside any conversation."""
    request = Request(system, [], [{"role": "user", "content": [text(prompt)]}], max_tokens)
    reply = [event async for event in model(request) if isinstance(event, Reply)][-1]
    if reply.stop_reason != "end_turn":  # half a summary is worse than none
        raise ModelError(f"The answer ended early ({reply.stop_reason}).", 400)
    return text_of(reply.content).strip()
