"""The client's side of MCP, by hand: JSON-RPC requests, matched to their answers by id."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from minicoder.mcp.config import Server
from minicoder.mcp.stdio import Pipe, started
from minicoder.messages import Json
from minicoder.process import Output

STATELESS, HANDSHAKE = "2026-07-28", "2025-11-25"
CLIENT = {"name": "minicoder", "version": "1"}
META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
NO_SUCH_METHOD, WRONG_VERSION = -32601, -32022
PROBE_SECONDS = 10


class Refused(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error.get("message"))
        self.code = error.get("code")


class Connection:
    def __init__(self, pipe: Pipe) -> None:
        self.pipe, self.ids, self.closed = pipe, itertools.count(1), asyncio.Event()
        self.waiting: dict[int, asyncio.Queue[Json | None]] = {}
        self.version, self.capabilities = STATELESS, Json()

    def send(self, **message: object) -> None:
        self.pipe.send({"jsonrpc": "2.0", **message})

    async def request(self, method: str, params: Json) -> Json:
        if self.version == STATELESS:  # the server remembers nothing, so each request says who is asking
            params = {**params, "_meta": META}
        id = next(self.ids)
        self.waiting[id] = asyncio.Queue()
        self.send(id=id, method=method, params=params)
        try:
            answer = None if self.closed.is_set() else await self.waiting[id].get()
        except asyncio.CancelledError:
            if method not in ("initialize", "server/discover"):
                self.send(method="notifications/cancelled", params={"requestId": id})
            raise
        finally:
            del self.waiting[id]
        if answer is None:
            raise ConnectionError("The server has closed the connection.")
        if "error" in answer:
            raise Refused(answer["error"])
        if not isinstance(answer.get("result"), dict):
            raise ValueError("The server's answer is malformed.")
        if answer["result"].get("resultType") == "input_required":
            raise ValueError("The server wants more input, which this client cannot give.")
        return dict(answer["result"])

    async def listen(self) -> None:
        try:
            while message := await self.pipe.receive():
                if "method" not in message:
                    if queue := self.waiting.get(message.get("id", 0)):
                        queue.put_nowait(message)
                elif message["method"] == "ping" and "id" in message:  # older servers may ask us things
                    self.send(id=message["id"], result={})
                elif "id" in message:
                    self.send(id=message["id"], error={"code": NO_SUCH_METHOD, "message": "No such method"})
        finally:  # or a call would wait for ever on a server that has died
            self.closed.set()
            for queue in self.waiting.values():
                queue.put_nowait(None)

    async def greet(self) -> Json:
        """Try the stateless protocol first. Any error, or silence, means a server that wants a handshake."""
        with suppress(Refused, TimeoutError):
            async with asyncio.timeout(PROBE_SECONDS):
                hello = await self.request("server/discover", {})
            if STATELESS in hello.get("supportedVersions", ()):
                return hello
        self.version = HANDSHAKE
        try:
            offer = {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": CLIENT}
            hello = await self.request("initialize", offer)
        except Refused as error:
            if error.code != WRONG_VERSION:
                raise
            self.version = STATELESS  # it was only slow to start, and took our first request after all
            return await self.request("server/discover", {})
        self.version = hello["protocolVersion"]
        self.send(method="notifications/initialized")
        return hello


@asynccontextmanager
async def connect(server: Server, root: Path, log: Output) -> AsyncIterator[Connection]:
    if server.type != "stdio":
        raise ValueError(f'{server.name} has the type "{server.type}", but this client speaks only stdio.')
    async with started(server, root, log) as pipe:
        connection = Connection(pipe)
        listening = asyncio.create_task(connection.listen())
        try:
            try:
                async with asyncio.timeout(server.start_seconds):
                    connection.capabilities = (await connection.greet())["capabilities"]
            except TimeoutError:
                raise TimeoutError(f"No answer in {server.start_seconds:g} seconds.") from None
            yield connection
        finally:
            listening.cancel()
