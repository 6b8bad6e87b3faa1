"""One command line, from its start until the last program that it started has gone."""

import asyncio
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from uuid import uuid4

from minicoder.full.common import process
from minicoder.full.common.lifeline import end_session, has_members
from minicoder.tool import Result

GRACE_SECONDS = 0.2  # for the programs that end just after their shell
FIRST_SPARE_FD = 64  # scripts pick lower ones for themselves
MAX_REPORT_BYTES = 65_536


class Trail:
    """A pipe that all of a command's programs inherit, so it stays open until the last has gone.

    The shell also writes to it the folder that it ends in.
    """

    def __init__(self) -> None:
        self.report = b""
        self.ended = asyncio.Event()
        self.readers: list[int] = []
        self.writers: list[int] = []
        if sys.platform == "win32":
            raise OSError("Windows cannot pass on a pipe.")
        import fcntl

        reader, writer = os.pipe()
        self.readers.append(reader)
        self.writers.append(fcntl.fcntl(writer, fcntl.F_DUPFD_CLOEXEC, FIRST_SPARE_FD))
        os.close(writer)
        asyncio.get_running_loop().add_reader(reader, self.read, reader)

    def read(self, reader: int) -> None:
        data = os.read(reader, MAX_REPORT_BYTES)
        self.report = (self.report + data)[:MAX_REPORT_BYTES]
        if not data:
            asyncio.get_running_loop().remove_reader(reader)
            self.ended.set()

    def reporting(self, line: str) -> str:
        return f"trap '{{ command pwd -P >/dev/fd/{self.writers[0]} || :; }} 2>/dev/null' EXIT; {line}"

    def folder(self) -> Path | None:
        return reported_folder(self.report)

    def close_our_end(self) -> None:
        while self.writers:
            os.close(self.writers.pop())

    def close(self) -> None:
        self.close_our_end()
        for reader in self.readers:
            asyncio.get_running_loop().remove_reader(reader)
            os.close(reader)


class FileTrail:
    """Windows cannot pass on a pipe. A file can tell the folder, though not what is still running."""

    def __init__(self) -> None:
        self.writers: list[int] = []
        self.ended = asyncio.Event()
        self.ended.set()
        self.file = Path(tempfile.gettempdir(), f"minicoder-{uuid4().hex}")

    def reporting(self, line: str) -> str:
        file = shlex.quote(self.file.as_posix())
        # -W is Git Bash's way to say C:/work, and not /c/work.
        report = f"{{ {{ command pwd -W || command pwd -P; }} >{file} || :; }} 2>/dev/null"
        return f"trap {shlex.quote(report)} EXIT; {line}"

    def folder(self) -> Path | None:
        try:
            return reported_folder(self.file.read_bytes())
        except (OSError, ValueError):
            return None

    def close_our_end(self) -> None:
        """Nothing is open."""

    def close(self) -> None:
        with suppress(OSError):
            self.file.unlink()


def new_trail() -> Trail | FileTrail:
    return FileTrail() if sys.platform == "win32" else Trail()


def reported_folder(report: bytes) -> Path | None:
    if not report or b"\0" in report:
        return None
    return Path(os.fsdecode(report.removesuffix(b"\n")))


class Command:
    """It starts at once. Whoever holds it must see `task` end, or call `stop`."""

    def __init__(
        self, shell: Sequence[str], folder: Path, line: str, output: process.Output, *, track: bool = False
    ) -> None:
        """With `track`, the shell reports the folder that it ends in."""
        if sys.platform == "win32" and re.search(r">\s*nul\b", line, re.IGNORECASE):
            raise ValueError("This shell is not cmd: `> nul` would make a file that cannot be deleted.")
        self.output = output
        self.code: int | None = None  # the shell's, once it has ended
        self.ended_in: Path | None = None
        self.released = asyncio.Event()  # nobody need wait any longer, though it may still be running
        self.task = asyncio.create_task(self.run(shell, folder, line, track=track))
        self.task.add_done_callback(lambda _: self.released.set())

    async def run(self, shell: Sequence[str], folder: Path, line: str, *, track: bool) -> None:
        with closing(new_trail()) as trail:
            argv = [*shell, trail.reporting(line) if track else line]
            async with process.started(argv, folder, self.output, fds=trail.writers) as (transport, child):
                trail.close_our_end()
                await child.exited.wait()
                quiet = await all_set([child.drained, trail.ended], GRACE_SECONDS)
                self.code = transport.get_returncode()
                self.ended_in = trail.folder()
                if quiet or not has_members(transport.get_pid()):  # a daemon may hold the pipes
                    return
                self.released.set()
                try:
                    await all_set([child.drained, trail.ended], None)
                finally:
                    end_session(transport.get_pid())

    async def wait(self, timeout_ms: int | None) -> Result:
        """Until it is released. If time runs out, or we are interrupted, it is stopped."""
        try:
            in_time = await all_set([self.released], timeout_ms / 1000 if timeout_ms else None)
        except asyncio.CancelledError:
            await self.stop()
            raise
        if not in_time:
            await self.stop()
            return self.failure(f"Timed out after {timeout_ms} ms.")
        if self.task.done():
            self.task.result()  # raises if it could not start
        return self.result()

    async def finish(self, timeout_ms: int | None = None) -> Result:
        """Likewise, but until all of it has ended."""
        try:
            async with asyncio.timeout(timeout_ms / 1000 if timeout_ms else None):
                await self.task
        except TimeoutError:
            return self.failure(f"Timed out after {timeout_ms} ms.")
        return self.result()

    async def stop(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])

    def result(self) -> Result:
        if self.code:
            return self.failure(f"Exit code {self.code}")
        return Result(str(self.output))

    def failure(self, ending: str) -> Result:
        printed = str(self.output).rstrip()
        return Result.error(f"{printed}\n{ending}".lstrip("\n"))


async def all_set(events: Sequence[asyncio.Event], seconds: float | None) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for event in events:
                await event.wait()
    return all(event.is_set() for event in events)
