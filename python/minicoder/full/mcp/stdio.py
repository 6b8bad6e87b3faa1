"""A server as a child process, with one JSON message per line. What the messages mean is not known here."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import cast

from minicoder.full.common import windows_job
from minicoder.full.common.process import Child, Family, Output, environment, locate
from minicoder.full.mcp.entry import Server
from minicoder.mcp.client import MAX_MESSAGE_BYTES
from minicoder.messages import Json
from minicoder.process import kill_tree

GRACE_SECONDS = 1.0
STDIN = 0
STDOUT = 1


class Listener(Child):
    """What asyncio tells of the child: its stdout becomes lines to read, and its stderr goes to the log."""

    def __init__(self, log: Output) -> None:
        super().__init__(log, log)
        self.log = log
        self.lines = asyncio.StreamReader(MAX_MESSAGE_BYTES)
        self.family: Family | None = None  # until the child exists

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.family = Family(cast(asyncio.SubprocessTransport, transport).get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == STDOUT:
            self.lines.feed_data(data)
        else:
            self.log.add(data)  # a server whose stderr nobody reads stops when the pipe is full

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == STDOUT:
            self.lines.feed_eof()

    def process_exited(self) -> None:
        super().process_exited()
        if self.family:
            self.family.end(cut_short=False)  # a child of its own could hold stdout open for ever


class Pipe:
    def __init__(self, process: asyncio.SubprocessTransport, listener: Listener) -> None:
        self.process = process
        self.listener = listener
        self.stdin = cast(asyncio.WriteTransport, process.get_pipe_transport(STDIN))

    def send(self, message: Json) -> None:
        if not self.stdin.is_closing():
            self.stdin.write(json.dumps(message).encode() + b"\n")

    async def messages(self) -> AsyncIterator[Json]:
        log = self.listener.log
        try:
            async for line in self.listener.lines:
                message = as_message(line)
                if message:
                    yield message
                else:
                    log.add(line)  # a stray print
        except ValueError:
            log.add(f"\n[A message was over {MAX_MESSAGE_BYTES:,} bytes.]".encode())

    async def stop(self) -> None:
        """Close its input; if it stays, ask it to terminate; if it still stays, kill it."""
        try:
            for ask_to_exit in (self.stdin.close, self.process.terminate):
                with suppress(TimeoutError, ProcessLookupError):
                    ask_to_exit()
                    await asyncio.wait_for(self.listener.drained.wait(), GRACE_SECONDS)
                    return
        finally:
            if not self.listener.exited.is_set():
                kill_tree(self.process.get_pid())
            self.process.close()


def as_message(line: bytes) -> Json | None:
    with suppress(ValueError, RecursionError):
        message = json.loads(line.decode(errors="replace"))
        if isinstance(message, dict) and "jsonrpc" in message:
            return message
    return None


@asynccontextmanager
async def started(server: Server, root: Path, log: Output) -> AsyncIterator[Pipe]:
    # On Windows, npx.cmd would otherwise look for `node` in the project first.
    env = environment({"NoDefaultCurrentDirectoryInExePath": "1", **server.env})
    program = locate(server.command, root, env.get("PATH", os.defpath))  # on Windows, "npx" is npx.cmd
    process, listener = await asyncio.get_running_loop().subprocess_exec(
        lambda: Listener(log),
        program,
        *server.args,
        cwd=root,
        env=env,
        start_new_session=True,
        creationflags=windows_job.CREATION_FLAGS,
    )
    pipe = Pipe(process, listener)
    try:
        yield pipe
    finally:
        await pipe.stop()
