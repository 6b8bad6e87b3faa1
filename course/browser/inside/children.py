"""`subprocess.Popen`, as far as the chapters and the course use it."""

import io
import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, TimeoutExpired
from typing import Any

from course.browser.inside import programs
from course.browser.inside.kernel import Process, kernel
from course.browser.inside.pipes import Pipe, Reader, Writer


def duplicate(file: Any, mode: str) -> Any:
    if hasattr(file, "duplicate"):
        return file.duplicate()
    return io.FileIO(os.dup(file if isinstance(file, int) else file.fileno()), mode)


def child_end(asked: Any, number: int, pipe: Pipe) -> Any:
    """The file that a child gets as its standard input (0), output (1) or error (2)."""
    mode = "r" if number == 0 else "w"
    if asked == PIPE:
        return Reader(pipe) if number == 0 else Writer(pipe)
    if asked == DEVNULL:
        return io.FileIO(os.devnull, mode)
    if asked is None:
        return duplicate(kernel.process.files[number], mode)
    return duplicate(asked, mode)


def spawn(
    argv: list[str], folder: str, environment: Mapping[str, str], files: list[Any], parent: Process | None
) -> Process:
    program = programs.find(argv[0])
    if not os.path.isdir(folder):
        raise FileNotFoundError(2, "No such file or directory", folder)
    encoded = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
    process = Process(folder, encoded, files, parent)

    def main() -> None:
        code = 1
        try:
            code = program(argv[1:])
        finally:
            kernel.end(process, code)

    kernel.launch(process, main)
    return process


class Popen:
    def __init__(
        self,
        args: str | Sequence[str | Path],
        *,
        stdin: Any = None,
        stdout: Any = None,
        stderr: Any = None,
        cwd: str | Path | None = None,
        env: Mapping[str, str] | None = None,
        shell: bool = False,
        text: bool = False,
        encoding: str | None = None,
        errors: str | None = None,
        start_new_session: bool = False,  # a kill always reaches all that a process has started
    ) -> None:
        self.args = args
        argv = [args] if isinstance(args, str) else [os.fspath(word) for word in args]
        if shell:
            argv = ["sh", "-c", *argv]
        self.is_text = bool(text or encoding or errors)
        self.codec = (encoding or "utf-8", errors or "strict")
        self.pipes = [Pipe(), Pipe(), Pipe()]
        files = [child_end(stdin, 0, self.pipes[0]), child_end(stdout, 1, self.pipes[1])]
        files.append(duplicate(files[1], "w") if stderr == STDOUT else child_end(stderr, 2, self.pipes[2]))
        self.stdin = self.our_end(Writer(self.pipes[0])) if stdin == PIPE else None
        self.stdout = self.our_end(io.BufferedReader(Reader(self.pipes[1]))) if stdout == PIPE else None
        self.stderr = self.our_end(io.BufferedReader(Reader(self.pipes[2]))) if stderr == PIPE else None
        environment = os.environ if env is None else env
        self.process = spawn(argv, os.path.abspath(cwd or "."), environment, files, kernel.process)
        self.pid = self.process.pid

    def our_end(self, file: Any) -> Any:
        return io.TextIOWrapper(file, *self.codec, write_through=True) if self.is_text else file

    def __class_getitem__(cls, kind: object) -> type["Popen"]:
        return cls

    def __enter__(self) -> "Popen":
        return self

    def __exit__(self, *_: object) -> None:
        if self.stdin:
            self.stdin.close()
        self.wait()

    @property
    def returncode(self) -> int | None:
        return self.process.code

    def poll(self) -> int | None:
        kernel.share_time()
        return self.returncode

    def wait(self, timeout: float | None = None) -> int | None:
        if not kernel.wait(self.process.has_ended, timeout):
            raise TimeoutExpired(self.args, timeout or 0)
        return self.returncode

    def communicate(self, input: str | bytes | None = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin:
            if input:
                self.stdin.write(input)
            self.stdin.close()
        self.wait(timeout)  # a pipe here is never full, so nothing need be read meanwhile
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def kill(self) -> None:
        kernel.kill_tree(self.pid, signal.SIGKILL)

    def terminate(self) -> None:
        kernel.kill_tree(self.pid, signal.SIGTERM)
