"""Bash: one command line in, its output and exit code back."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from minicoder.full.common import process
from minicoder.process import MAX_SECONDS
from minicoder.tool import Access, Result, Tool, define
from minicoder.tools import programs as book

MAX_OUTPUT_BYTES = 30_000


class Bash(book.Bash):
    """Run a command. Each call starts afresh in the project folder, with no input,
    and whatever it started ends with it. For files, prefer Read, Edit, Grep and Glob."""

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


async def execute(
    shell: Sequence[str], root: Path, command: str, timeout_ms: int | None, output: process.Output
) -> Result:
    if sys.platform == "win32" and re.search(r">\s*nul\b", command, re.IGNORECASE):
        return Result.error("This shell is not cmd: `> nul` would make a file that cannot be deleted.")
    seconds = timeout_ms / 1000 if timeout_ms else None
    code = await process.run([*shell, command], root, seconds, output)
    if code == 0:
        return Result(str(output))
    ending = f"Timed out after {timeout_ms} ms." if code is None else f"Exit code {code}"
    printed = str(output).rstrip()
    return Result.error(f"{printed}\n{ending}".lstrip("\n"))


def bash_tool(root: Path, limit: int = MAX_OUTPUT_BYTES, launcher: Sequence[str] = ()) -> Tool:
    shell = find_shell(root)

    async def run(args: Bash) -> Result:
        return await execute([*launcher, *shell], root, args.command, args.timeout, process.Output(limit))

    tool = define(Bash, run, lambda args: Access("run", args.command), lambda args: args.command)
    return replace(tool, description=f"{tool.description} The shell is {Path(shell[0]).stem}.")
