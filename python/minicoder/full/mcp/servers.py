"""Connect all servers at once and keep them until the end. One that fails costs a message, and no more."""

import asyncio
import re
import textwrap
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from minicoder.full.common.process import Output
from minicoder.full.mcp.config import Server
from minicoder.full.mcp.connection import Connection, connect
from minicoder.full.mcp.extras import Prompt, resource_tools, server_prompts
from minicoder.full.mcp.tools import server_tools
from minicoder.question import Ask, Question
from minicoder.tool import Tool

LOG_BYTES = 4_000
LOG_LINES = 8
CLOSE_SECONDS = 5
OWN_BROWSER = re.compile(r"--auto-?connect\b(?![= ]false\b)", re.IGNORECASE)
OTHER_BROWSER = re.compile(r" (--(browser-?url|ws-?endpoint|user-?data-?dir|config)|-[uw])\b", re.IGNORECASE)
ISOLATED = re.compile(r" --isolated(?![= ]false\b)\b")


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
        return self.connection is not None and not (self.problem or self.connection.closed.is_set())

    def status(self) -> str:
        if self.connection and self.working():
            offer = f"tools: {len(self.tools)}, prompts: {len(self.prompts)}"
            return f"{self.server.name}: connected ({self.server.type}, {self.connection.version}), {offer}"
        tail = textwrap.indent("\n".join(str(self.log).strip().splitlines()[-LOG_LINES:]), "    ")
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
async def connected(servers: Sequence[Server], root: Path, ask: Ask) -> AsyncIterator[Servers]:
    links, done = [Link(server) for server in servers], asyncio.Event()
    for link in links:
        if not await permitted(link.server, ask):
            link.problem = "not started. It could use a browser where you are logged in, and needs your yes."
    tasks = [(link, asyncio.create_task(keep(link, root, done))) for link in links if not link.problem]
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


async def permitted(server: Server, ask: Ask) -> bool:
    """A logged-in browser acts as the user on every site, so no setting or mode stands in for a yes."""
    command = " ".join([server.command, *server.args])
    _, is_chrome, options = command.partition("chrome-devtools-mcp")
    if flag := OWN_BROWSER.search(command) or OTHER_BROWSER.search(options):
        cause = f"It has {flag[0].strip()}"
    elif is_chrome and not ISOLATED.search(options):  # a settings file of its own can turn autoConnect on
        cause = "It lacks --isolated"
    else:
        return True
    detail = f"{cause}, so it may read your tabs and act on any site where you are logged in."
    answer = await ask(Question(f"Let the MCP server {server.name} use your browser?", detail, ("No", "Yes")))
    return answer.chosen == ("Yes",)


async def keep(link: Link, root: Path, done: asyncio.Event) -> None:
    """Hold one connection open until `done`. The clock runs only while it opens and while it closes."""
    server, clock = link.server, asyncio.timeout(link.server.start_seconds)
    try:
        async with clock, connect(server, root, link.log) as connection:
            tools = await server_tools(server, connection)
            tools += await resource_tools(server, connection, tools)
            link.prompts = await server_prompts(server, connection)
            link.tools, link.connection = tools, connection
            clock.reschedule(None)
            link.settled.set()
            await done.wait()
            clock.reschedule(asyncio.get_running_loop().time() + CLOSE_SECONDS)
    except Exception as error:
        late = f"No answer in {server.start_seconds:g} seconds. If it needs longer, raise its startSeconds."
        why = late if clock.expired() else str(error) or repr(error)
        why = why.replace(server.url, "its URL") if server.url else why  # which may hold a key
        link.problem = f"failed. {why}"
    finally:
        link.settled.set()
