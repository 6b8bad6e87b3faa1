"""Run a program so that it always ends, never floods memory and leaves nothing behind.

Unlike the book's runner, it shows output as it comes, and keeps the head and tail of a flood.
"""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PureWindowsPath

from minicoder import process as book
from minicoder.full.common import windows_job
from minicoder.full.common.lifeline import Lifeline, end_session

UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "EDITOR": "true",
    "VISUAL": "true",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",  # `git status` must not write
}
LIFELINE = Lifeline()


class Output:
    """The head and tail of a stream. The start says what ran; the end says how it went."""

    def __init__(self, limit: int) -> None:
        self.half = limit // 2
        self.kept = bytearray()
        self.dropped = 0

    def add(self, data: bytes) -> None:
        self.kept += data
        extra = len(self.kept) - 2 * self.half
        if extra > 0:
            del self.kept[self.half : self.half + extra]
            self.dropped += extra

    def tail(self, size: int) -> str:
        return self.kept[-size:].decode(errors="replace")

    def __str__(self) -> str:
        gap = f"\n[{self.dropped} bytes left out]\n".encode() if self.dropped else b""
        return (self.kept[: self.half] + gap + self.kept[self.half :]).decode(errors="replace")


class Child(asyncio.SubprocessProtocol):
    def __init__(self, stdout: Output, stderr: Output) -> None:
        self.outputs = {1: stdout, 2: stderr}
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.outputs[fd].add(data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


class Family:
    """A program that has just been started, and all that it starts in turn.

    It must have been started with `start_new_session=True` and `creationflags=windows_job.CREATION_FLAGS`.
    """

    def __init__(self, pid: int) -> None:
        self.pid = pid
        if sys.platform == "win32":
            self.job = windows_job.Job(pid)
        else:
            LIFELINE.add(pid)

    def end(self, *, cut_short: bool) -> None:
        if sys.platform == "win32":
            self.job.end()
            return
        book.kill_tree(self.pid)
        if cut_short:  # only then is it worth a look at every process
            end_session(self.pid)
        LIFELINE.remove(self.pid)


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """What a child inherits: everything but our provider keys, and no pager or editor to wait on."""
    return {**book.environment(), **UNATTENDED, **(extra or {})}


def find_program(name: str, root: Path, search_path: str | None = None) -> str | None:
    """The absolute path of a program on PATH, and never one that came with the project at `root`.

    On Windows, `shutil.which` and a bare name both try the current folder first.
    """
    if search_path is None:
        search_path = os.environ.get("PATH", os.defpath)
    for folder in absolute_folders(search_path):
        program = program_in(folder, name)
        if program and not belongs_to_project(folder, root):
            return program
    return None


def locate(command: str, root: Path, search_path: str) -> str:
    """Where a trusted hook or server is: at the path given, or in an absolute folder on PATH."""
    if Path(command).name != command:
        return str(root / command)
    for folder in absolute_folders(search_path):
        program = program_in(folder, command)
        if program:
            return program
    raise FileNotFoundError(f"there is no program named {command} on PATH")


def absolute_folders(search_path: str) -> list[Path]:
    folders = [Path(entry.strip('"')) for entry in search_path.split(os.pathsep)]
    return [folder for folder in folders if folder.is_absolute()]


def program_in(folder: Path, name: str) -> str | None:
    endings = [""]
    if sys.platform == "win32":
        runnable = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
        if not any(ending and name.lower().endswith(ending) for ending in runnable):
            endings = runnable
    for ending in endings:
        program = str(folder / (name + ending))
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    return None


def belongs_to_project(folder: Path, root: Path) -> bool:
    folder = folder.resolve()
    root = root.resolve()
    if Path.home().resolve().is_relative_to(root):  # started in ~ or /, where programs are installed
        return folder == root
    return folder.is_relative_to(root)


def windows_program(name: str) -> str:
    """One that comes with Windows."""
    return str(Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32", name))


def for_git_bash(argv: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The arguments, and variables to add, that get a command to Git Bash as it was written.

    Windows gives a program one string to split for itself, and Git Bash reads two backslashes in it as
    one. A variable arrives untouched.
    """
    if len(argv) != 3 or PureWindowsPath(argv[0]).stem.lower() not in ("bash", "sh") or argv[1] != "-c":
        return list(argv), {}
    bash, _, command = argv
    if "\\" in command:
        script = 'eval "unset MINICODER_COMMAND; $MINICODER_COMMAND"'
        return [bash, "-c", script], {"MINICODER_COMMAND": command}
    return [bash, "-c", f" {command}"], {}  # with a space it is sent in quotes, so `*` and `'` stay as well


async def run(
    argv: Sequence[str],
    cwd: Path,
    timeout: float | None,
    stdout: Output,
    stderr: Output | None = None,  # None: mixed into stdout, in order
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
) -> int | None:
    """The exit code, or None if time ran out."""
    async with started(argv, cwd, stdout, stderr, stdin, env) as (transport, child):
        try:
            async with asyncio.timeout(timeout):
                await child.exited.wait()
        except TimeoutError:
            return None
        return transport.get_returncode()


@asynccontextmanager
async def started(
    argv: Sequence[str],
    cwd: Path,
    stdout: Output,
    stderr: Output | None = None,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    fds: Sequence[int] = (),  # open files for it to inherit
) -> AsyncIterator[tuple[asyncio.SubprocessTransport, Child]]:
    """The program runs until the block ends, at the latest."""
    if sys.platform == "win32":
        argv, carried = for_git_bash(argv)
        env = {**(env or {}), **carried}
    child = Child(stdout, stderr or stdout)

    async def spawn() -> tuple[asyncio.SubprocessTransport, Family]:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: child,
            *argv,
            cwd=cwd,
            env=environment(env),
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stderr=subprocess.PIPE if stderr else subprocess.STDOUT,
            start_new_session=True,  # a process group of its own, so that we can end all of it
            creationflags=windows_job.CREATION_FLAGS,
            pass_fds=tuple(fds),
        )
        return transport, Family(transport.get_pid())

    starting = asyncio.create_task(spawn())
    try:
        transport, _ = await asyncio.shield(starting)  # if we are cancelled now, we still need its pid
        pipe = transport.get_pipe_transport(0)
        if isinstance(pipe, asyncio.WriteTransport):
            pipe.write(stdin)
            pipe.write_eof()
        yield transport, child
    finally:
        transport, family = await starting
        family.end(cut_short=not child.exited.is_set())
        await drain(transport, child)


async def drain(transport: asyncio.SubprocessTransport, child: Child) -> None:
    """Take the last of a program's output."""
    try:
        with suppress(TimeoutError):  # a daemon that left the group may hold the pipe for ever
            async with asyncio.timeout(0.5):
                await child.drained.wait()
    finally:
        transport.close()


def clip(words: str, limit: int) -> str:
    """The head and tail of a text, in about `limit` bytes."""
    output = Output(limit)
    output.add(words.encode(errors="replace"))
    return str(output)
