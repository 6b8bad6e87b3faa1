"""HTTP without sockets: the SDK's request is handed to the mock's ASGI app, and the reply streams back.

Each request is answered in a thread of the serving process, so the stream goes on while the agent is busy.
Nothing here can reach another machine.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2

from course.browser.inside.kernel import Process, Thread, kernel
from course.browser.inside.loop import until
from course.browser.inside.pipes import Pipe

HOST = "127.0.0.1"
PORTS = itertools.count(49152)
servers: dict[int | None, tuple[Any, Process]] = {}


@dataclass
class Listener:
    """What `socket.create_server` returns."""

    address: tuple[str, int]
    port: int = field(default_factory=lambda: next(PORTS))

    def getsockname(self) -> tuple[str, int]:
        return HOST, self.port

    def __enter__(self) -> "Listener":
        return self

    def __exit__(self, *_: object) -> None:
        servers.pop(self.port, None)


@contextmanager
def running(app: Any, sock: Listener) -> Iterator[str]:
    """In place of the function of this name in mock_model/server.py."""
    with sock:
        servers[sock.port] = (app, kernel.process)
        yield f"http://{HOST}:{sock.port}"


class Connection(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """One request. The server sees `receive` and `send`, and the client sees the body of the reply."""

    def __init__(self, request: httpx2.Request) -> None:
        if request.url.host != HOST or request.url.port not in servers:
            raise httpx2.ConnectError("In the browser, only the mock model can be reached.")
        self.request = request
        self.is_read = False
        self.is_whole = False
        self.has_hung_up = False
        self.head: dict[str, Any] = {}
        self.body = Pipe(writers=1)
        self.client = kernel.process
        app, server = servers[request.url.port]
        kernel.start(Thread(server, lambda: self.answer(app)))

    def answer(self, app: Any) -> None:
        url = self.request.url
        scope = {
            "type": "http",
            "method": self.request.method,
            "scheme": "http",
            "path": url.path,
            "query_string": url.query,
            "headers": [(name.lower(), value) for name, value in self.request.headers.raw],
            "server": (HOST, url.port),
        }
        try:
            asyncio.run(app(scope, self.receive, self.send))
        finally:
            self.body.writers = 0

    async def receive(self) -> dict[str, Any]:
        if not self.is_read:
            self.is_read = True
            return {"type": "http.request", "body": self.request.content}
        await until(lambda: self.has_hung_up or self.client.has_ended())
        return {"type": "http.disconnect"}

    async def send(self, message: dict[str, Any]) -> None:
        if message["type"] == "http.response.start":
            self.head = message
        else:
            self.body.data += message.get("body", b"")
            self.is_whole = not message.get("more_body")

    def has_begun(self) -> bool:
        return bool(self.head) or self.body.writers == 0

    def response(self) -> httpx2.Response:
        if not self.head:
            raise httpx2.RemoteProtocolError("Server disconnected without sending a response.")
        return httpx2.Response(self.head["status"], headers=self.head["headers"], stream=self)

    def check_whole(self) -> None:
        if not self.is_whole:
            raise httpx2.RemoteProtocolError("The connection closed before the reply was complete.")

    def __iter__(self) -> Iterator[bytes]:
        while self.body.data or self.body.writers:
            kernel.wait(self.body.is_ready)
            yield self.body.take()
        self.check_whole()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while self.body.data or self.body.writers:
            await until(self.body.is_ready)
            yield self.body.take()
        self.check_whole()

    def close(self) -> None:
        self.has_hung_up = True

    async def aclose(self) -> None:
        self.close()


def send(request: httpx2.Request) -> httpx2.Response:
    request.read()
    connection = Connection(request)
    kernel.wait(connection.has_begun)
    return connection.response()


async def send_async(request: httpx2.Request) -> httpx2.Response:
    await request.aread()
    connection = Connection(request)
    try:
        await until(connection.has_begun)
    except asyncio.CancelledError:
        connection.close()
        raise
    return connection.response()
