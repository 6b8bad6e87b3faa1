"""The client's side of MCP, by hand: a child process, one JSON message per line, answers matched by id."""

import asyncio
import itertools
import json
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from minicoder.mcp.config import Server
from minicoder.messages import Json
from minicoder.process import Output, environment, kill_tree

STATELESS, HANDSHAKE = "2026-07-28", "2025-11-25"
CLIENT = {"name": "minicoder", "version": "1"}
META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
NO_SUCH_METHOD, WRONG_VERSION = -32601, -32022
PROBE_SECONDS, GRACE_SECONDS = 10, 1
MAX_MESSAGE_BYTES = 64_000_000  # asyncio's own limit, 64 KiB, is less than one screenshot


class Refused(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    def __init__(self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader) -> None:
        self.stdin, self.ids = stdin, itertools.count(1)
        self.version, self.capabilities = STATELESS, Json()
        self.waiting: dict[int, asyncio.Future[Json]] = {}
        self.listening: asyncio.Future[Any] = asyncio.create_task(self.listen(stdout))

    def send(self, **message: object) -> None:
        if not self.stdin.is_closing():
            self.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def request(self, method: str, params: Json) -> Json:
        if self.version == STATELESS:  # the server remembers nothing, so each request says who is asking
            params = {**params, "_meta": META}
        id = next(self.ids)
        answer = self.waiting[id] = asyncio.Future[Json]()
        self.send(id=id, method=method, params=params)
        try:  # watch the listener too, or we would wait for ever on a server that has died
            await asyncio.wait({answer, self.listening}, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self.waiting.pop(id, None)
            if method == "tools/call":
                self.send(method="notifications/cancelled", params={"requestId": id})
            raise
        if not answer.done():
            raise ConnectionError("The server has closed the connection, or sent too long a message.")
        match answer.result():
            case {"result": dict(result)} if result.get("resultType") != "input_required":
                return result
            case {"error": {"code": code, "message": why}}:
                raise Refused(code, why)
        raise ValueError("The server's answer is malformed, or asks for input that we cannot give.")

    async def listen(self, stdout: asyncio.StreamReader) -> None:
        async for line in stdout:
            with suppress(json.JSONDecodeError):  # a stray print
                match json.loads(line.decode(errors="replace")):
                    case {"id": id, "method": "ping"}:  # older servers may ask us things
                        self.send(id=id, result={})
                    case {"id": id, "method": _}:
                        self.send(id=id, error={"code": NO_SUCH_METHOD, "message": "No such method"})
                    case {"id": int(id), "jsonrpc": _} as answer if id in self.waiting:
                        self.waiting.pop(id).set_result(answer)

    async def greet(self) -> Json:
        """Try the stateless protocol first. Any error, or silence, means a server that wants a handshake."""
        with suppress(Refused, TimeoutError):
            hello = await asyncio.wait_for(self.request("server/discover", {}), PROBE_SECONDS)
            if STATELESS in hello.get("supportedVersions", ()):
                return hello
        self.version = HANDSHAKE
        offer = {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": CLIENT}
        try:
            hello = await self.request("initialize", offer)
        except Refused as error:
            if error.code != WRONG_VERSION:
                raise
            self.version = STATELESS  # it was only slow to start, and took our first request after all
            return await self.request("server/discover", {})
        self.version = hello["protocolVersion"]
        self.send(method="notifications/initialized")
        return hello


async def drain(stderr: asyncio.StreamReader, log: Output) -> None:
    while data := await stderr.read(65_536):  # a server whose stderr nobody reads stops when the pipe is full
        log.add(data)


@asynccontextmanager
async def connect(server: Server, root: Path, log: Output) -> AsyncIterator[Connection]:
    if not server.command:
        raise ValueError(f'{server.name} has no "command", and this client speaks only stdio.')
    env = environment(server.env)
    program = shutil.which(server.command, path=env.get("PATH"))  # on Windows, npx is really npx.cmd
    argv = [program or server.command, *server.args]
    pipes: Json = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "limit": MAX_MESSAGE_BYTES}
    child = await asyncio.create_subprocess_exec(*argv, cwd=root, env=env, start_new_session=True, **pipes)
    assert child.stdin and child.stdout and child.stderr
    connection = Connection(child.stdin, child.stdout)
    draining = asyncio.create_task(drain(child.stderr, log))
    try:
        connection.capabilities = (await connection.greet())["capabilities"]
        yield connection
    finally:
        child.stdin.close()  # which tells it to exit
        try:
            await asyncio.wait([draining], timeout=GRACE_SECONDS)
        finally:
            kill_tree(child.pid)
        ending = asyncio.gather(child.wait(), connection.listening, return_exceptions=True)
        await asyncio.wait([ending], timeout=GRACE_SECONDS)
