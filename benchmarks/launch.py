"""Start a real command in a scratch folder, with no settings or keys but those that it is given."""

import os
import re
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figures import Unproven, require
from benchmarks.scripted import Scripted, serving
from course.chapters import PACKAGE

MAX_SECONDS = 240
PYTHON = shlex.quote(sys.executable)
MINICODER = f"PYTHONPATH={shlex.quote(str(PACKAGE.parent))} exec {PYTHON} -m minicoder"
HEADLESS = f'{MINICODER} -p "$PROMPT" --allowedTools Read Bash'
FLOOR = f"exec {PYTHON} -P {shlex.quote(str(Path(__file__).with_name('floor.py')))}"


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty project folder. Its home folder is beside it."""
    with tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as folder:
        for name in ("work", "home"):
            Path(folder, name).mkdir()
        yield Path(folder, "work").resolve()


def environment(work: Path, url: str = "http://127.0.0.1:0") -> dict[str, str]:
    """On port 0 nothing can listen, so a command that is given no model reaches none."""
    home = work.with_name("home")
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "MINICODER_HOME": str(home / "state"),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "PROMPT": "Read through the notes.",
        "URL": url,
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
    }


@contextmanager
def started(
    line: str, work: Path, env: dict[str, str], stdin: int, output: int
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        line, shell=True, cwd=work, env=env, stdin=stdin, stdout=output, stderr=output, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def finish_ms(line: str, work: Path, proof: str, env: dict[str, str] | None = None, code: int = 0) -> float:
    """From launch to exit, of a command that must print the proof, and end with 0 or this code."""
    began = time.perf_counter()
    with started(line, work, env or environment(work), subprocess.DEVNULL, subprocess.PIPE) as process:
        output, errors = process.communicate(timeout=MAX_SECONDS)
        ended = time.perf_counter()
    if process.returncode not in (0, code):
        raise Unproven(f"`{line}` ended with code {process.returncode}: {(output + errors)[-600:]!r}")
    require(proof, output)
    return 1000 * (ended - began)


def watch(line: str, work: Path, proof: str, model: Scripted) -> float:
    """Run in a terminal, and return the clock's reading when the proof reached the screen."""
    import termios  # not on every system

    screen, device = os.openpty()
    termios.tcsetwinsize(device, (40, 100))
    with open(screen, "rb", buffering=0) as terminal, open(device, "wb"), serving(model) as url:
        shown, deadline = b"", time.perf_counter() + MAX_SECONDS
        with started(line, work, environment(work, url), device, device) as process:
            while proof.encode() not in shown and process.poll() is None and time.perf_counter() < deadline:
                if select.select([terminal], [], [], 0.1)[0]:
                    shown = shown[-1000:] + terminal.read(65536)
            require(proof, shown)
            return time.perf_counter()


def peak_mb(leader: int) -> float:
    """Of a process and all in its session. It is 0 where there is no /proc to ask."""
    kilobytes = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if os.getsid(int(status.parent.name)) == leader:
                kilobytes += sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status.read_text())))
    return kilobytes / 1024


@dataclass(frozen=True)
class Played:
    start_ms: float  # from launch to the first request
    peak_mb: float


def play(line: str, work: Path, model: Scripted, *proofs: str) -> Played:
    """Run an agent to the script's end. Each proof must be in its last request."""
    with serving(model) as url, tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        with started(line, work, environment(work, url), subprocess.DEVNULL, log.fileno()) as process:
            while not model.over.wait(0.05):
                if process.poll() is not None or time.perf_counter() > began + MAX_SECONDS:
                    log.seek(0)
                    raise Unproven(f"It stopped after {len(model.visits)} requests: {log.read()[-600:]!r}")
            peak = peak_mb(process.pid)
    for proof in proofs:
        require(proof, model.visits[-1].raw)
    return Played(1000 * (model.visits[0].arrived - began), peak)


def start_ms(line: str, work: Path, *proofs: str) -> float:
    return play(line, work, Scripted(lambda request, turn: None), *proofs).start_ms
