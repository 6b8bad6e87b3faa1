"""Bash: one command line in, its output and exit code back."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from minicoder.full.common import process
from minicoder.full.common.placed import PlacedAccess, folder_of, from_root
from minicoder.full.common.rendering import Rendered
from minicoder.full.tools.command import Command
from minicoder.full.tools.working_folder import intact
from minicoder.process import MAX_SECONDS
from minicoder.tool import Access, Call, Result, Tool
from minicoder.tools import programs as book

MAX_OUTPUT_BYTES = 30_000
SEES_LEFTOVERS = sys.platform != "win32"  # there, nothing tells what a command has left running


class Bash(book.Bash):
    """Run a command, with no input. For files, prefer Read, Edit, Grep and Glob."""

    description: str = Field("", description="What it does, in a few words")
    timeout: int = Field(MAX_SECONDS * 1000, ge=1, le=600_000, description="Milliseconds")


def find_shell(root: Path | None = None) -> list[str]:
    root = root or Path.cwd()
    if sys.platform != "win32":
        return [process.find_program("bash", root) or "/bin/sh", "-c"]
    git = process.find_program("git", root)  # the `bash` on PATH is usually WSL's, with another file system
    if git:
        for folder in Path(git).parents:
            bash = folder / "bin" / "bash.exe"
            if bash.is_file() and not process.belongs_to_project(bash.parent, root):
                return [str(bash), "-c"]
    return [process.windows_program("WindowsPowerShell/v1.0/powershell.exe"), "-NoProfile", "-Command"]


@dataclass(frozen=True)
class Shell:
    root: Path
    program: Sequence[str]
    launcher: Sequence[str] = ()  # bubblewrap and its options, if commands are confined

    def is_posix(self) -> bool:
        """PowerShell is not, and cannot be asked where it ended."""
        return Path(self.program[0]).stem in ("bash", "sh")

    def start(self, call: Call, output: process.Output, *, track: bool = False) -> Command:
        folder = folder_of(call, self.root)
        if folder != self.root and not intact(folder):  # it changed while the user was being asked
            raise ValueError(f"Not run. The folder {folder} is gone.")
        argv = list(self.program)
        if self.launcher:
            argv = [*self.launcher, "--chdir", str(folder), "--", *argv]
        return Command(argv, folder, call.input["command"], output, track=track)

    def tool(self, run: Callable[[Call], Awaitable[Result]]) -> Tool:
        def access(call: Call) -> Access:
            line = Bash.model_validate(call.input).command
            return PlacedAccess("run", line, folder=folder_of(call, self.root))

        def preview(call: Call) -> str:
            return from_root(access(call).target, folder_of(call, self.root), self.root)

        where = "A `cd` inside the project lasts to later calls; variables do not."
        if not self.is_posix():
            where = "Each call starts afresh in the project folder."
        elif not SEES_LEFTOVERS:
            where += " Leave nothing running with `&`: it could not be read or stopped."
        return Tool(
            name="Bash",
            description=f"{Bash.__doc__} {where} The shell is {Path(self.program[0]).stem}.",
            schema=Bash.model_json_schema(),
            run=run,
            access=access,
            validate=Bash.model_validate,
            preview=preview,
        )


def noted(result: Result, note: str) -> Result:
    if not note:
        return result
    return replace(result, text=f"{result.text.rstrip()}\n[{note}]".lstrip("\n"))


async def end_leftovers(command: Command, result: Result) -> Result:
    """For a command that cannot become a background task."""
    if command.task.done():
        return result
    await command.stop()
    return noted(result, "What it left running was ended. Here, start and use a server in one command.")


def bash_tool(root: Path, limit: int = MAX_OUTPUT_BYTES, launcher: Sequence[str] = ()) -> Tool:
    """The tool by itself, with no agent around it to keep its folder or its background tasks."""
    shell = Shell(root, find_shell(root), launcher)

    async def run(call: Call) -> Result:
        command = shell.start(call, Rendered(limit))
        return await end_leftovers(command, await command.wait(Bash.model_validate(call.input).timeout))

    return shell.tool(run)
