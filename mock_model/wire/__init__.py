"""The wire protocols. Each module checks a request, translates it, and encodes the reply."""

import json
from collections.abc import Iterator, Mapping
from typing import Protocol

from mock_model.backend import ApiError, Json
from mock_model.exchange import Recording


class Wire(Protocol):
    NAME: str

    def read(self, body: Json, headers: Mapping[str, str]) -> Json:
        """The request in the Messages shape, or an ApiError."""

    def whole(self, reply: Recording) -> Json:
        """The body of an unstreamed reply."""

    def frames(self, event: Json, reply: Recording) -> Iterator[Json | str]:
        """What to stream for a Messages event, which `reply` already includes. An "error" event ends it."""

    def failure(self, error: ApiError) -> tuple[int, Json]:
        """The status and body that report an error."""


def server_sent(frame: Json | str) -> bytes:
    """A frame as a server-sent event, named after its type if it has one."""
    if isinstance(frame, str):
        return f"data: {frame}\n\n".encode()
    name = f"event: {frame['type']}\n" if "type" in frame else ""
    return f"{name}data: {json.dumps(frame, separators=(',', ':'))}\n\n".encode()
