"""Replies written in advance, for tests that need the model to say one exact thing."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from mock_model.backend import ApiError, Json, Think, invalid

Reply: TypeAlias = str | Json | Sequence[str | Json] | Callable[[Json], "Reply"]


def call(name: str, /, **arguments: Any) -> Json:
    """A tool call, as in `call("Read", file_path="a.py")`."""
    return {"type": "tool_use", "name": name, "input": arguments}


def script(*replies: Reply) -> Think:
    """A `think` that plays the replies in order. Its failures are 400s, so that no client retries them."""
    waiting = deque(replies)

    def think(request: Json) -> list[Json]:
        if not waiting:
            raise invalid(
                f"The script has run out: reply {len(replies) + 1} of {len(replies)} was asked for."
            )
        try:
            return blocks(waiting.popleft(), request)
        except ApiError:
            raise
        except Exception as error:
            raise invalid(f"Scripted reply {len(replies) - len(waiting)} raised {error!r}") from error

    return think


def blocks(reply: Reply, request: Json) -> list[Json]:
    if callable(reply):
        return blocks(reply(request), request)
    if isinstance(reply, str):
        return [{"type": "text", "text": reply}]
    if isinstance(reply, dict):
        return [reply]
    return [block for item in reply for block in blocks(item, request)]
