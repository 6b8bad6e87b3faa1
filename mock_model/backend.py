"""What stands behind the server: anything that turns a request into Messages stream events.

A request has the shape of the Messages API whichever protocol carried it. One that was translated
also has the key "origin" ("chat" or "responses"), which must not be sent on to a real API.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

Json = dict[str, Any]
Backend = Callable[[Json], AsyncIterator[Json]]
Listing = Callable[[], Awaitable[Json]]  # fields for the model's entry in /v1/models
Think = Callable[[Json], list[Json]]


class ApiError(Exception):
    """A failure in the Messages API's terms. `retry_after` is in seconds; `code` is for OpenAI's bodies."""

    def __init__(
        self, status: int, type: str, message: str, retry_after: float | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.type = type
        self.message = message
        self.retry_after = retry_after
        self.code = code


class Dropped(Exception):
    """Raised by a backend to make the server drop the connection in the middle of a reply."""


def invalid(message: str, code: str | None = None) -> ApiError:
    return ApiError(400, "invalid_request_error", message, code=code)


async def listing_of(backend: Backend) -> Json:
    """A backend that stands for a real model can pass on what its provider says of it."""
    listing: Listing | None = getattr(backend, "listing", None)
    if listing is None:
        return {}
    return await listing()


def as_blocks(content: str | list[Json] | None) -> list[Json]:
    """Content as a list of blocks: a string is shorthand for one text block."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content or []
