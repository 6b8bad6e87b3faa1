"""Bash, Grep and Glob: the tools that run a program."""

import shutil
import sys
import sysconfig
from pathlib import Path

from minicoder import process
from minicoder.tool import Access, Arguments, Result, Tool, define

BASH = "C:/Program Files/Git/bin/bash.exe" if sys.platform == "win32" else "bash"
RIPGREP = shutil.which("rg", path=sysconfig.get_path("scripts")) or "rg"  # pip's copy, or yours


class Bash(Arguments):
    """Run a command in the project folder, with no input. It is killed after two minutes."""

    command: str


class Grep(Arguments):
    """Find the lines that match a regular expression, in a file or under a folder."""

    pattern: str
    path: str = "."


class Glob(Arguments):
    """List the files that match a pattern such as `src/**/*.py`."""

    pattern: str
    path: str = "."


def program_tools(root: Path) -> list[Tool]:
    async def bash(args: Bash) -> Result:
        code, output = await process.run([BASH, "-c", args.command], root)
        if code != 0:
            return Result(f"{output}\nExit code {code}", is_error=True)
        return Result(output)

    async def search(args: Grep | Glob) -> Result:
        flags = ["--line-number", "--with-filename", "--null", f"--regexp={args.pattern}"]
        if isinstance(args, Glob):
            flags = ["--files", f"--glob={args.pattern}", "--glob=!.*"]
        code, output = await process.run([RIPGREP, *flags, "--", args.path], root)
        return Result(output.replace("\0", ":") or "No matches.", is_error=code not in (0, 1))

    return [
        define(Bash, bash, lambda args: Access("run", args.command)),
        define(Grep, search, lambda args: Access("read", args.path, read_only=True)),
        define(Glob, search, lambda args: Access("read", args.path, read_only=True)),
    ]
