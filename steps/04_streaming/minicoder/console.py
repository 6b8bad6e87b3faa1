"""Plain lines in and out. Whatever a file, a tool or a model wrote is shown, and never obeyed."""

import asyncio
import json
import re
import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from minicoder.tool import Call, Result, Tool

CONTROL_CODE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
RESULT_LINES = 5


def visible(words: str) -> str:
    """Spell out control codes. Obeyed, they could redraw the screen and disguise a question."""
    return CONTROL_CODE.sub(lambda code: ascii(code[0]).strip("'"), words.replace("\r\n", "\n"))


def say(words: str, end: str = "\n") -> None:
    encoding = sys.stdout.encoding or "utf-8"  # an old code page cannot print every character
    print(visible(words).encode(encoding, "replace").decode(encoding), end=end, flush=True)


def ask(question: str) -> str:
    say(question, end=" ")
    return sys.stdin.readline().strip()


def prompts(given: str) -> Iterator[str]:
    """The one prompt that was given, or else whatever the user types, until an empty line."""
    if given:
        yield given
        return
    line = ask("\n>")
    while line:
        yield line
        line = ask("\n>")


def show_result(result: Result) -> None:
    lines = result.text.splitlines()
    if len(lines) > RESULT_LINES:  # the start says what ran, and the end how it went
        lines = [*lines[:2], f"... {len(lines) - 4} more lines", *lines[-2:]]
    for line in lines:
        say(f"  | {line[:200]}")


def agreed(call: Call) -> bool:
    question = f"{json.dumps(call.input, indent=2, ensure_ascii=False)}\nAllow {call.name}? [y/n]"
    # asyncio's own way with Ctrl+C cannot break into a wait for the keyboard.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return ask(question).lower() in ("y", "yes")
    except KeyboardInterrupt:
        raise asyncio.CancelledError from None
    finally:
        signal.signal(signal.SIGINT, usual)


def checked(tool: Tool, root: Path, yes: bool) -> Tool:
    """The same tool, but it stays in the project, and anything more than reading needs a yes."""

    async def run(call: Call) -> Result:
        access = tool.access(call)
        if access.kind != "run" and not (root / access.target).resolve().is_relative_to(root):
            return Result(f"{access.target} is outside the project.", is_error=True)
        if access.kind != "read" and not yes and not agreed(call):
            return Result("The user declined this call.", is_error=True)
        return await tool.run(call)

    return replace(tool, run=run)
