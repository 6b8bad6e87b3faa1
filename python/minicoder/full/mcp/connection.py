"""A connection to one server, over stdio or HTTP. The official SDK speaks the protocol."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from minicoder.full.common.host import Host
from minicoder.full.common.process import Output
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.hosted import Hosted
from minicoder.full.mcp.stdio import started
from minicoder.mcp.tools import Send, listed
from minicoder.messages import Json


@dataclass(frozen=True)
class Connection:
    server: Server
    version: str
    capabilities: Json
    request: Send  # with no time limit
    closed: asyncio.Event

    async def send(self, method: str, params: Json) -> Json:
        seconds = self.server.call_seconds
        try:
            async with asyncio.timeout(seconds):
                return await self.request(method, params)
        except TimeoutError:
            raise TimeoutError(f"{self.server.name} gave no answer in {seconds:g} seconds.") from None

    async def offered(self, method: str, key: str) -> list[Json]:
        """A whole list, such as tools/list. It is empty if the server has not announced that kind."""
        kind = method.partition("/")[0]
        if kind not in self.capabilities:
            return []
        return await listed(self.send, method, key)

    async def offered_if_any(self, method: str, key: str) -> list[Json]:
        try:
            return await self.offered(method, key)
        except Exception:  # servers announce lists that they do not have, and their tools still work
            return []


async def through_host(server: Server, host: Host | None) -> Connection:
    if not host:
        raise ValueError(
            'The type "sdk" is for a program that drives Minicoder with --input-format stream-json.'
        )
    hosted = Hosted(host, server.name)
    about = await hosted.greet()
    return Connection(
        server, about["protocolVersion"], about["capabilities"], hosted.request, asyncio.Event()
    )


@asynccontextmanager
async def connect(
    server: Server, root: Path, log: Output, host: Host | None = None
) -> AsyncIterator[Connection]:
    """Enter and leave it in the same task, as the SDK requires."""
    if server.type == "sdk":
        yield await through_host(server, host)
        return
    async with AsyncExitStack() as stack:
        pipe = None
        if server.type == "stdio":
            pipe = await stack.enter_async_context(started(server, root, log))
        # The SDK is slow to import, so that happens off the event loop, while the server starts.
        await asyncio.to_thread(importlib.import_module, "minicoder.full.mcp.sdk")
        from minicoder.full.mcp import sdk

        closed = asyncio.Event()
        transport = sdk.over_pipe(pipe, closed) if pipe else sdk.over_http(server, log)
        client = await stack.enter_async_context(sdk.client(transport))
        yield Connection(
            server=server,
            version=client.protocol_version,
            capabilities=sdk.as_json(client.server_capabilities),
            request=partial(sdk.request, client, closed),
            closed=closed,
        )
