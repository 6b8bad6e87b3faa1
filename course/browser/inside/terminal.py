"""What the worker calls: run a command line, type at it, stop it."""

import io
import json
import shlex
import signal
import zipfile
from collections.abc import Callable

from course.browser.inside import children
from course.browser.inside.kernel import Process, kernel
from course.browser.inside.pipes import Keyboard, Pipe, Reader, Screen, Writer
from course.chapters import ROOT

ENVIRONMENT = {"HOME": "/home/pyodide", "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}


class Terminal:
    def __init__(self) -> None:
        self.typed = Pipe(writers=1)

    def run(self, line: str, on_end: Callable[[int | None], None]) -> None:
        self.typed = Pipe(writers=1)
        files = [Keyboard(self.typed), Screen(), Screen()]
        try:
            argv = shlex.split(line, comments=True)
            process = children.spawn(argv, str(ROOT), ENVIRONMENT, files, None)
        except (ValueError, OSError) as error:
            Screen().write(f"That command cannot be run: {error}\n".encode())
            on_end(2)
            return

        def ended() -> None:
            kernel.kill_tree(process.pid, signal.SIGKILL)  # whatever it left behind
            on_end(process.code)

        after(process, ended)

    def enter(self, line: str) -> None:
        self.typed.data += f"{line}\n".encode(errors="replace")
        kernel.wake()

    def press_ctrl_c(self) -> None:
        """It reaches run.py and the agent. Commands have sessions of their own, as on a real terminal."""
        for process in kernel.processes:
            if process.files and isinstance(process.files[1], Screen):
                process.signals.append(signal.SIGINT)
        kernel.wake()

    def stop(self) -> None:
        for process in list(kernel.processes):
            if process.files:
                kernel.end(process, -signal.SIGKILL)
        kernel.wake()


def after(process: Process, action: Callable[[], None]) -> None:
    watcher = Process("/", {}, [])

    def watch() -> None:
        kernel.wait(process.has_ended)
        action()
        kernel.end(watcher, 0)

    kernel.launch(watcher, watch)


def python_for_shell(request: str, on_end: Callable[[str], None]) -> None:
    """The shell has come to a `python` command."""
    job = json.loads(request)
    shells = [process for process in kernel.processes if process.pid == job["pid"]]
    if not shells:  # killed since, so its line gets no further
        return
    given, output, errors = Pipe(bytearray(job["stdin"].encode(errors="replace"))), Pipe(), Pipe()
    files = [Reader(given), Writer(output), Writer(errors)]
    process = children.spawn(["python", *job["args"]], job["cwd"], job["env"], files, shells[0])

    def report() -> None:
        stdout, stderr = output.take().decode(errors="replace"), errors.take().decode(errors="replace")
        on_end(json.dumps({"stdout": stdout, "stderr": stderr, "exitCode": process.code}))

    after(process, report)


def is_running(pid: int) -> bool:
    return any(process.pid == pid for process in kernel.processes)


def as_zip() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
        for path in sorted(ROOT.rglob("*")):
            if path.is_file():
                packed.write(path, f"minicoder/{path.relative_to(ROOT)}")
    return archive.getvalue()
