"""Run a program so that it always ends, never floods the model and leaves nothing behind."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from threading import Timer

MAX_SECONDS = 120
MAX_BYTES = 100_000
OUR_KEYS = ("ANTHROPIC_", "OPENAI_", "MINICODER_API_KEY")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(OUR_KEYS)}


def kill_tree(pid: int) -> None:
    with suppress(OSError):  # it may have ended by itself
        if sys.platform == "win32":
            taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill")
            subprocess.run([taskkill, "/T", "/F", "/PID", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)


async def run(argv: list[str], cwd: Path) -> tuple[int, str]:
    child = subprocess.Popen(
        argv,
        cwd=cwd,
        env=environment(),
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
        start_new_session=True,  # a process group of its own, so that we can end all of it
    )
    assert child.stdout
    alarm = Timer(MAX_SECONDS, kill_tree, [child.pid])
    try:
        alarm.start()
        output = await asyncio.to_thread(child.stdout.read, MAX_BYTES)
        if len(output) == MAX_BYTES:
            raise ValueError(f"It printed over {MAX_BYTES:,} bytes, and was stopped. Ask for less.")
        return await asyncio.to_thread(child.wait), output.decode(errors="replace")
    finally:
        alarm.cancel()
        kill_tree(child.pid)
        child.wait()
