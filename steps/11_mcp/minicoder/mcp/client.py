"""The client's side of MCP: a child process, one JSON message a line, and answers matched by id."""

import asyncio
import json
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE

from minicoder.messages import Json
from minicoder.process import environment, kill_tree

STATELESS = "2026-07-28"
HANDSHAKE = "2025-11-25"
CLIENT = {"name": "minicoder", "version": "1"}
META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
PROBE_SECONDS = 10
MAX_MESSAGE_BYTES = 64_000_000  # asyncio's own limit, 64 KiB, is less than one screenshot


class Client:
    def __init__(self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader) -> None:
        self.stdin = stdin
        self.stdout = stdout
        self.stateless = True
        self.last_id = 0

    def send(self, message: Json) -> None:
        self.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def request(self, method: str, params: Json) -> Json:
        if self.stateless:  # the server remembers nothing, so each request says who is asking
            params = {**params, "_meta": META}
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        return await self.answer(self.last_id)

    async def answer(self, request_id: int) -> Json:
        async for line in self.stdout:
            try:
                message = json.loads(line)
            except ValueError:  # a stray print
                continue
            match message:
                case {"id": theirs, "method": "ping"}:  # older servers may ask us things
                    self.send({"id": theirs, "result": {}})
                case {"id": theirs, "method": _}:
                    self.send({"id": theirs, "error": {"code": -32601, "message": "Unsupported"}})
                case {"id": ours, "result": dict(result)} if ours == request_id:
                    return result
                case {"id": ours, "error": error} if ours == request_id:
                    raise ValueError(f"The server refused: {error}")
        raise ConnectionError("The server has closed the connection.")

    async def greet(self) -> None:
        """Try the stateless protocol. An error, or silence, means that it wants a handshake."""
        with suppress(ValueError, TimeoutError):
            hello = await asyncio.wait_for(self.request("server/discover", {}), PROBE_SECONDS)
            if STATELESS in hello.get("supportedVersions", []):
                return
        self.stateless = False
        offer = {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": CLIENT}
        await self.request("initialize", offer)
        self.send({"method": "notifications/initialized"})


@asynccontextmanager
async def started(server: Json, root: Path, log: Path) -> AsyncIterator[Client]:
    with log.open("wb") as stderr:  # not a pipe: a server would stop once nobody emptied it
        child = await asyncio.create_subprocess_exec(
            shutil.which(server["command"]) or server["command"],  # on Windows, npx is npx.cmd
            *server.get("args", []),
            cwd=root,
            env=environment() | server.get("env", {}),
            stdin=PIPE,
            stdout=PIPE,
            stderr=stderr,
            limit=MAX_MESSAGE_BYTES,
            start_new_session=True,
        )
    assert child.stdin and child.stdout
    try:
        yield Client(child.stdin, child.stdout)
    finally:
        child.stdin.close()  # which tells it to exit
        with suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), 1)
        kill_tree(child.pid)
