"""Serve one editor on standard input and output, and keep both from everything else."""

import asyncio
import io
import os
import signal
import stat
import sys
from collections.abc import Callable

from acp import stdio_streams

from minicoder.acp.agent import serve
from minicoder.options import Options

STDIN, STDOUT, STDERR = 0, 1, 2


def require_pipes() -> None:
    for number in (STDIN, STDOUT):
        mode = os.fstat(number).st_mode
        if not stat.S_ISFIFO(mode) and not stat.S_ISSOCK(mode):
            raise ValueError("--acp is for an editor to start: its input and output must be pipes.")


async def private_streams() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Move the protocol to copies that no child inherits. Stray output goes to standard error."""
    sys.stdin = io.TextIOWrapper(os.fdopen(os.dup(STDIN), "rb"))
    sys.stdout = io.TextIOWrapper(os.fdopen(os.dup(STDOUT), "wb"))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), STDIN)
    os.dup2(STDERR, STDOUT)
    streams = await stdio_streams()
    if sys.platform != "win32":  # there, the library goes on using these two
        sys.stdin = sys.__stdin__
        sys.stdout = sys.stderr
    return streams


def serve_editor(options: Options, started: Callable[[], None]) -> int:
    require_pipes()

    async def main() -> None:
        loop = asyncio.get_running_loop()
        reader, writer = await private_streams()

        def stop(number: int, _: object) -> None:
            loop.call_soon_threadsafe(reader.feed_eof)  # as if the editor had left

        for each in signal.Signals:
            if each.name in ("SIGINT", "SIGTERM", "SIGHUP"):  # Windows lacks the last
                signal.signal(each, stop)
        started()
        await serve(options, reader, writer)

    asyncio.run(main())
    return 0
