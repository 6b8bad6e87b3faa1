"""One HTTP request, from its first byte to its last, for any wire protocol and any backend."""

import asyncio
import json
import logging
import math
import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from mock_model.backend import ApiError, Backend, Dropped, Json
from mock_model.dialects import check_request, dialects_of, with_typed_parts
from mock_model.exchange import Exchange, Recording
from mock_model.wire import Wire, server_sent
from mock_model.wire.shapes import parse

MAX_BODY = 32 * 1024 * 1024
KEEP_ALIVE_SECONDS = 60  # a refusal comes sooner, and so keeps its status


@dataclass
class Output:
    """A response whose 200 is held back until its first bytes, so that an early error keeps its status."""

    send: Send
    media_type: bytes = b"application/json"
    started: bool = False

    async def write(self, data: bytes, more: bool = True) -> None:
        if not self.started:
            self.started = True
            headers = [(b"content-type", self.media_type), (b"cache-control", b"no-cache")]
            await self.send({"type": "http.response.start", "status": 200, "headers": headers})
        await self.send({"type": "http.response.body", "body": data, "more_body": more})


@dataclass(frozen=True)
class Endpoint:
    """A bare ASGI app, because it must be able to notice a hang-up and to leave a reply unfinished."""

    wire: Wire
    backend: Backend
    log: list[Exchange] | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(self.wire.NAME)
        reply, output = Recording(exchange), Output(send)
        if self.log is not None:
            self.log.append(exchange)
        try:
            request = Request(scope, receive)
            check_key(request)
            exchange.raw = await read_body(request)
            exchange.body = parse(exchange.raw)
            exchange.request = self.wire.read(exchange.body, request.headers)
            check_request(dialects_of(self.backend), exchange, request.headers)
            async with asyncio.timeout(None) as interruption:
                watch = asyncio.create_task(interrupt_on_hang_up(receive, interruption))
                try:
                    if exchange.body.get("stream"):
                        await self.stream(reply, output)
                    else:
                        await self.whole(reply, output)
                finally:
                    watch.cancel()
        except ApiError as error:
            response = refusal(self.wire, error)
            exchange.status, exchange.error = response.status_code, error.message
            reply.end()
            await response(scope, receive, send)
        except Dropped:
            exchange.error = "The connection was dropped."
            await output.write(b"")  # begun and never finished, which makes the server close it
        except (TimeoutError, ClientDisconnect):
            if exchange.stop_reason:  # it had the whole reply
                exchange.error = None
            elif not exchange.error:
                exchange.error = "The client hung up."
        finally:
            reply.end()

    async def events(self, reply: Recording) -> AsyncGenerator[Json]:
        """The backend's events, each recorded before it is sent, so the log is never behind the client."""
        source = self.backend(reply.exchange.request)
        try:
            async for event in source:
                reply.add(event)
                yield event
                await asyncio.sleep(0)  # an unpaced backend never waits, and others need their turn
        except (ApiError, Dropped):
            raise
        except Exception as error:
            logging.getLogger(__name__).exception("The backend failed")
            raise ApiError(500, "api_error", f"The backend failed: {error!r}") from error
        finally:
            reply.end()
            if isinstance(source, AsyncGenerator):
                await source.aclose()

    async def whole(self, reply: Recording, output: Output) -> None:
        async for _ in self.events(reply):
            pass
        if reply.exchange.stop_reason is None:
            raise Dropped
        await output.write(json.dumps(self.wire.whole(reply)).encode(), more=False)

    async def stream(self, reply: Recording, output: Output) -> None:
        output.media_type = b"text/event-stream; charset=utf-8"
        heartbeat = asyncio.create_task(keep_alive(output))
        try:
            async with aclosing(self.events(reply)) as events:
                async for event in events:
                    await output.write(self.encode(event, reply))
        except ApiError as error:
            if not output.started:
                raise
            reply.exchange.error = error.message
            event = {"type": "error", "error": {"type": error.type, "message": error.message}}
            await output.write(self.encode(event, reply))
        finally:
            heartbeat.cancel()
        await output.write(b"", more=False)

    def encode(self, event: Json, reply: Recording) -> bytes:
        frames = self.wire.frames(event, reply)
        if "typed-parts" in dialects_of(self.backend):
            frames = map(with_typed_parts, frames)
        return b"".join(map(server_sent, frames))


async def keep_alive(output: Output) -> None:
    """The gateway passes a call on only once it is whole, and a client gives up on a silent stream."""
    while True:
        await asyncio.sleep(KEEP_ALIVE_SECONDS)
        await output.write(b": waiting\n\n")


async def interrupt_on_hang_up(receive: Receive, interruption: asyncio.Timeout) -> None:
    await receive()  # the body has been read, so only a disconnection can arrive
    interruption.reschedule(0)


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise ApiError(413, "request_too_large", "Request exceeds the maximum size of 32 MB.")
    return bytes(body)


def check_key(request: Request) -> None:
    """There must be a key. Any will do, unless the app was given one."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    sent = (scheme.lower() == "bearer" and token) or request.headers.get("x-api-key", "")
    key = request.app.state.key
    if key is not None:
        if not sent or not secrets.compare_digest(sent.encode(), key.encode()):
            raise ApiError(401, "authentication_error", "That is not this server's API key.")
    elif not sent:
        problem = "No API key: send `Authorization: Bearer KEY` or `x-api-key: KEY`. Any key will do."
        raise ApiError(401, "authentication_error", problem)


def refusal(wire: Wire, error: ApiError) -> Response:
    status, body = wire.failure(error)
    headers = {}
    wait = error.retry_after
    if wait is not None:
        headers = {"retry-after-ms": str(round(wait * 1000)), "retry-after": str(math.floor(wait))}
    return Response(json.dumps(body), status, headers, "application/json")
