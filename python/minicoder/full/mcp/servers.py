"""Connect all servers at once and keep them until the end. One that fails costs a message, and no more."""

import asyncio
import textwrap
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from minicoder.full.common.host import Host
from minicoder.full.common.process import Output
from minicoder.full.mcp.browser import consented
from minicoder.full.mcp.connection import Connection, connect
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.resources import resource_tools
from minicoder.full.mcp.server_prompts import Prompt, server_prompts
from minicoder.full.mcp.tools import server_tools
from minicoder.question import Ask
from minicoder.tool import Tool

LOG_BYTES = 4_000
LOG_LINES = 8
CLOSE_SECONDS = 5


@dataclass
class Link:
    """One server, and how it is doing."""

    server: Server
    problem: str = ""
    connection: Connection | None = None
    tools: list[Tool] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)
    log: Output = field(default_factory=lambda: Output(LOG_BYTES))
    settled: asyncio.Event = field(default_factory=asyncio.Event)

    def working(self) -> bool:
        if self.connection is None or self.problem:
            return False
        return not self.connection.closed.is_set()

    def status(self) -> str:
        if self.connection and self.working():
            offer = f"tools: {len(self.tools)}, prompts: {len(self.prompts)}"
            return f"{self.server.name}: connected ({self.server.type}, {self.connection.version}), {offer}"
        last_lines = str(self.log).strip().splitlines()[-LOG_LINES:]
        tail = textwrap.indent("\n".join(last_lines), "    ")
        return f"{self.server.name}: {self.problem or 'stopped.'}\n{tail}".strip()


@dataclass(frozen=True)
class Servers:
    links: list[Link]
    tools: list[Tool]
    prompts: list[Prompt]

    def status(self) -> str:
        return "\n".join(link.status() for link in self.links) or "No MCP servers are configured."

    def problems(self) -> list[str]:
        return [f"MCP server {link.status()}" for link in self.links if not link.working()]


@asynccontextmanager
async def connected(
    servers: Sequence[Server], root: Path, ask: Ask, host: Host | None = None
) -> AsyncIterator[Servers]:
    links = [Link(server) for server in servers]
    for link in links:
        if not await consented(link.server, ask):
            link.problem = "not started. It could use a browser where you are logged in, and needs your yes."
    done = asyncio.Event()
    tasks = [(link, asyncio.create_task(keep(link, root, done, host))) for link in links if not link.problem]
    try:
        for link, _ in tasks:
            await link.settled.wait()
        tools = [tool for link in links for tool in link.tools]
        prompts = [prompt for link in links for prompt in link.prompts]
        yield Servers(links, tools, prompts)
    finally:
        done.set()
        for link, task in tasks:
            if not link.settled.is_set():
                task.cancel()
        await asyncio.gather(*(task for _, task in tasks), return_exceptions=True)


async def keep(link: Link, root: Path, done: asyncio.Event, host: Host | None) -> None:
    """Hold one connection open until `done`. The clock runs only while it opens and while it closes."""
    server = link.server
    clock = asyncio.timeout(server.start_seconds)
    try:
        async with clock, connect(server, root, link.log, host) as connection:
            tools = await server_tools(connection)
            tools += await resource_tools(connection, tools)
            link.prompts = await server_prompts(connection)
            link.tools = tools
            link.connection = connection
            clock.reschedule(None)
            link.settled.set()
            await done.wait()
            clock.reschedule(asyncio.get_running_loop().time() + CLOSE_SECONDS)
    except Exception as error:
        why = str(error) or repr(error)
        if clock.expired():
            seconds = server.start_seconds
            why = f"No answer in {seconds:g} seconds. If it needs longer, raise its startSeconds."
        if server.url:
            why = why.replace(server.url, "its URL")  # which may hold a key
        link.problem = f"failed. {why}"
    finally:
        link.settled.set()
