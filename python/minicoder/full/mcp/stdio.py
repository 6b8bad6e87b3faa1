"""A server as a child process, with one JSON message per line. What the messages mean is not known here."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import cast

from minicoder.full.common.process import Child, Output, environment, kill_tree, locate
from minicoder.full.mcp.config import Server
from minicoder.messages import Json

MAX_MESSAGE_BYTES = 64_000_000  # asyncio's own limit, 64 KiB, is less than one screenshot
GRACE_SECONDS = 1.0


class Pipe(Child):
    def __init__(self, log: Output) -> None:
        super().__init__(log, log)
        self.log, self.lines = log, asyncio.StreamReader(MAX_MESSAGE_BYTES)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.process = cast(asyncio.SubprocessTransport, transport)
        self.stdin = cast(asyncio.WriteTransport, self.process.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self.lines.feed_data(data)
        else:
            self.log.add(data)  # a server whose stderr nobody reads stops when the pipe is full

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.lines.feed_eof()

    def process_exited(self) -> None:
        super().process_exited()
        kill_tree(self.process.get_pid())  # a child of its own could hold stdout open for ever

    def send(self, message: Json) -> None:
        if not self.stdin.is_closing():
            self.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        """The next message, or None when there will be no more."""
        try:
            while line := await self.lines.readline():
                with suppress(ValueError, RecursionError):
                    message = json.loads(line.decode(errors="replace"))
                    if isinstance(message, dict) and "jsonrpc" in message:
                        return message
                self.log.add(line)  # a stray print
        except ValueError:
            self.log.add(f"\n[A message was over {MAX_MESSAGE_BYTES:,} bytes.]".encode())
        return None

    async def stop(self) -> None:
        """Close its input; if it stays, ask it to terminate; if it still stays, kill it."""
        try:
            for signal in (self.stdin.close, self.process.terminate):
                with suppress(TimeoutError, ProcessLookupError):
                    signal()
                    await asyncio.wait_for(self.drained.wait(), GRACE_SECONDS)
                    return
        finally:
            if not self.exited.is_set():
                kill_tree(self.process.get_pid())
            self.process.close()


@asynccontextmanager
async def started(server: Server, root: Path, log: Output) -> AsyncIterator[Pipe]:
    # On Windows, npx.cmd would otherwise look for `node` in the project first.
    env = environment({"NoDefaultCurrentDirectoryInExePath": "1", **server.env})
    program = locate(server.command, root, env.get("PATH", os.defpath))  # on Windows, "npx" is npx.cmd
    _, pipe = await asyncio.get_running_loop().subprocess_exec(
        lambda: Pipe(log), program, *server.args, cwd=root, env=env, start_new_session=True
    )
    try:
        yield pipe
    finally:
        await pipe.stop()
