"""All that touches the official SDK. Only a connection imports this, so with no server it costs nothing."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import Client, types
from mcp.client import ClientSession, MCPMessage, SendNext, Transport
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.shared.message import SessionMessage
from pydantic import BaseModel, ValidationError

from minicoder.full.common.network import route_to
from minicoder.full.common.process import Output
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.stdio import Pipe
from minicoder.mcp.client import CLIENT, MAX_MESSAGE_BYTES
from minicoder.messages import Json
from minicoder.tool import problems

US = types.Implementation.model_validate(CLIENT)

for name in ("mcp", "client"):  # a logger with no handler would print tracebacks over the user's screen
    logging.getLogger(name).addHandler(logging.NullHandler())


def as_json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def forgiving(message: MCPMessage[ClientSession], call_next: SendNext) -> Json:
    """The SDK would refuse a whole list of tools because one has an empty schema."""
    result = await call_next(message)
    if message.method == "tools/list":
        for tool in result.get("tools", ()):
            schema = tool.get("inputSchema") or {}
            tool["inputSchema"] = {**schema, "type": "object"}
            tool.pop("outputSchema", None)
    return result


@asynccontextmanager
async def client(transport: Transport) -> AsyncIterator[Client]:
    # A result that strays from its tool's output schema is still worth reading: the call did run.
    sdk = Client(transport, client_info=US, cache=None, validate_tool_results=False, middleware=[forgiving])
    try:
        async with sdk:
            yield sdk
    except ExceptionGroup as group:
        cause: Exception = group
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        raise cause from None


async def request(client: Client, closed: asyncio.Event, method: str, params: Json) -> Json:
    methods: dict[str, Callable[..., Awaitable[BaseModel]]] = {
        "tools/list": client.list_tools,
        "tools/call": client.call_tool,
        "prompts/list": client.list_prompts,
        "prompts/get": client.get_prompt,
        "resources/list": client.list_resources,
        "resources/templates/list": client.list_resource_templates,
        "resources/read": client.read_resource,
    }
    try:
        return as_json(await methods[method](**params))
    except SessionNotFoundError:  # the SDK opens no new session
        closed.set()
        raise ConnectionError("The server has ended the session. Restart to connect again.") from None
    except ConnectionClosedError as error:
        if error.message != "Connection closed":  # only this HTTP request failed, and the next may work
            raise ConnectionError(f"{error.message}. The call may have run.") from None
        closed.set()
        raise ConnectionError("The server has closed the connection.") from None
    except ValidationError as error:
        raise ValueError(f"The server's answer to {method} is malformed. {problems(error)[:500]}") from None


def parsed(message: Json) -> SessionMessage | Exception:
    try:
        return SessionMessage(types.jsonrpc_message_adapter.validate_python(message))
    except ValidationError as error:
        if "method" in message or type(message.get("id")) is not int:
            return error
        problem = types.ErrorData(code=types.PARSE_ERROR, message="The server's answer is malformed.")
        return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=message["id"], error=problem))


@asynccontextmanager
async def over_pipe(pipe: Pipe, closed: asyncio.Event) -> AsyncIterator[Any]:
    """The SDK can start a server too, but then the children of one that exits by itself live on."""
    received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        with received, suppress(anyio.BrokenResourceError):
            async for message in pipe.messages():
                await received.send(parsed(message))
        closed.set()

    async def write() -> None:
        async for each in to_send:
            pipe.send(each.message.model_dump(mode="json", by_alias=True, exclude_unset=True))

    pumps = [asyncio.create_task(read()), asyncio.create_task(write())]
    try:
        with incoming, outgoing, to_send:
            yield incoming, outgoing
    finally:
        for pump in pumps:
            pump.cancel()
        await asyncio.gather(*pumps, return_exceptions=True)


@asynccontextmanager
async def over_http(server: Server, log: Output) -> AsyncIterator[Any]:
    async def note(response: httpx2.Response) -> None:  # the SDK's own error leaves the status out
        if response.status_code >= 300:
            log.add(f"HTTP {response.status_code} {response.reason_phrase}\n".encode())

    if server.type not in ("http", "streamable-http", "sse"):
        raise ValueError(f'The type "{server.type}" is not supported. Use stdio, http or sse.')
    timeout = httpx2.Timeout(server.start_seconds, read=None)  # each request has a time limit of its own
    http = httpx2.AsyncClient(
        headers=server.headers, timeout=timeout, event_hooks={"response": [note]}, **route_to(server.url)
    )
    if server.type == "sse":
        transport = sse_client(
            server.url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=MAX_MESSAGE_BYTES
        )
    else:
        transport = streamable_http_client(
            server.url,
            http_client=http,
            max_sse_event_size=MAX_MESSAGE_BYTES,
            keep_open_on_network_error=True,
        )
    async with aclosing(http), transport as streams:
        yield streams
