"""A connection to one server, over stdio or HTTP. The official SDK speaks the protocol."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from minicoder.full.common.process import Output
from minicoder.full.mcp.config import Server
from minicoder.full.mcp.stdio import started
from minicoder.messages import Json


@dataclass(frozen=True)
class Connection:
    version: str
    capabilities: Json
    request: Callable[[str, Json], Awaitable[Json]]  # a method and its parameters
    closed: asyncio.Event


@asynccontextmanager
async def connect(server: Server, root: Path, log: Output) -> AsyncIterator[Connection]:
    """Enter and leave it in the same task, as the SDK requires."""
    async with AsyncExitStack() as stack:
        pipe = await stack.enter_async_context(started(server, root, log)) if server.type == "stdio" else None
        # The SDK is slow to import, so that happens off the event loop, while the server starts.
        await asyncio.to_thread(importlib.import_module, "minicoder.full.mcp.sdk")
        from minicoder.full.mcp import sdk

        closed = asyncio.Event()
        transport = sdk.over_pipe(pipe, closed) if pipe else sdk.over_http(server, log)
        client = await stack.enter_async_context(sdk.client(transport))
        yield Connection(
            client.protocol_version,
            sdk.as_json(client.server_capabilities),
            partial(sdk.request, client, closed),
            closed,
        )
