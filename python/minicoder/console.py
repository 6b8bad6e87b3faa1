"""Plain lines in and out. Whatever a file, a tool or a model wrote is shown as text, never obeyed."""

import asyncio
import os
import re
import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from minicoder.tool import Call, Result, Tool

CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
RESULT_LINES = 6


def visible(words: str) -> str:
    """Spell out control codes. Obeyed, they could redraw the screen and disguise what you approve."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], words.replace("\r\n", "\n"))


def say(words: str, end: str = "\n") -> None:
    encoding = sys.stdout.encoding or "utf-8"  # an old code page cannot print every character
    print(visible(words).encode(encoding, "replace").decode(encoding), end=end, flush=True)


def show_result(result: Result) -> None:
    lines = (result.diff or ("Error: " * result.is_error + result.text)).splitlines()
    if not result.diff and len(lines) > RESULT_LINES:
        lines[3:-2] = [f"... {len(lines) - 5} more lines"]
    for line in lines:
        say(f"  | {line[:200]}".rstrip())


def ask(question: str) -> str:
    """One line from the user, or nothing if nobody is there."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's cannot wake input()
    try:
        say(question, end=" ")
        answer = sys.stdin.readline().strip()
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, handler)
        signal.raise_signal(signal.SIGINT)
        return ""
    signal.signal(signal.SIGINT, handler)
    if not sys.stdin.isatty():
        say(answer)
    return answer


def prompts(given: str | None) -> Iterator[str]:
    """The one prompt given, or else whatever the user types until an empty line."""
    yield from [given] if given and given.strip() else iter(lambda: ask("\n>"), "")


def confirmed(tool: Tool) -> Tool:
    """The same tool, but anything more than reading waits for a yes."""

    async def run(call: Call) -> Result:
        if tool.access(call).read_only or ask(f"{tool.preview(call)}\nAllow? [y/n]").lower() in ("y", "yes"):
            return await tool.run(call)
        await asyncio.sleep(0)  # if the answer was Ctrl+C, it takes effect here, before the next question
        return Result("The user declined this call.", is_error=True, refused=True)

    return replace(tool, run=run)


def confined(tool: Tool, root: Path, library: Path | None = None) -> Tool:
    """The same tool, but it refuses files outside the project. Those in `library` may still be read."""

    async def run(call: Call) -> Result:
        access = tool.access(call)
        if access.kind not in ("read", "write"):  # there is no telling which files a command will open
            return await tool.run(call)
        path = Path(os.path.realpath(access.target))  # with `..` and links followed
        if path.is_relative_to(root.resolve()):
            return await tool.run(call)
        if library and access.read_only and path.is_relative_to(library.resolve()):
            return await tool.run(call)
        return Result(f"{access.target} is outside the project.", is_error=True, refused=True)

    return replace(tool, run=run)
