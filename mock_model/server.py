"""Runs the app in a thread of this process, for tests and demos. It starts and stops in milliseconds."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn
from starlette.applications import Starlette
from uvicorn.protocols.http.h11_impl import H11Protocol

from mock_model.backend import Backend
from mock_model.exchange import Exchange
from mock_model.routes import create_app

__all__ = ["Exchange", "Server", "create_app", "serve"]

KEEP_ALIVE = 3600  # longer than any client's, so that we never close a connection as it is being reused

# Leaving a reply unfinished is how an ASGI app drops a connection, and here that is on purpose.
logging.getLogger("uvicorn.error").addFilter(lambda record: "without completing" not in str(record.msg))


@dataclass(frozen=True)
class Server:
    url: str  # OpenAI clients add /v1
    exchanges: list[Exchange]


@contextmanager
def serve(
    backend: Backend, port: int = 0, sock: socket.socket | None = None, key: str | None = None
) -> Iterator[Server]:
    """Serve on a loopback port (0 for any free one), or on a listening socket, which is closed after."""
    exchanges: list[Exchange] = []
    with running(create_app(backend, exchanges, key), sock or listen(port)) as url:
        yield Server(url, exchanges)


def listen(port: int) -> socket.socket:
    return socket.create_server(("127.0.0.1", port))


@contextmanager
def running(app: Starlette, sock: socket.socket) -> Iterator[str]:
    host, port = sock.getsockname()[:2]
    stop: Future[None] = Future()
    thread = threading.Thread(
        target=lambda: asyncio.run(run(app, sock, stop)), name="mock-model", daemon=True
    )
    thread.start()  # no need to wait for it: the socket already queues connections
    try:
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        stop.set_result(None)
        thread.join()


async def run(app: Starlette, sock: socket.socket, stop: Future[None]) -> None:
    """Uvicorn's own main loop and shutdown each sleep a tenth of a second, which every test would pay."""
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=KEEP_ALIVE,
        workers=1,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([sock])
    await asyncio.wrap_future(stop)
    server.servers[0].close()
    # Handlers see an aborted connection as a hang-up, and end by themselves.
    await asyncio.sleep(0.001)
    while server.server_state.connections or server.server_state.tasks:
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0.001)


class Connection(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        # Or a small write waits some 40 ms for the acknowledgement of the one before it.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        super().connection_made(transport)
