"""Run an agent's script with a stopwatch on it, so that the taught code needs no tracing of its own.

    python probe.py LOG INTERRUPT ANSWER SCRIPT [ARGUMENT ...]

The model server sees requests. This adds what it cannot see: when each tool ran, each question put to the
user, and why the loop went on or stopped. INTERRUPT, such as "Bash:2", presses Ctrl+C during that call.
ANSWER, unless it is empty, seats a user at the keyboard who types it at every question.
"""

import atexit
import gc
import io
import json
import runpy
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing
from importlib import import_module
from pathlib import Path
from typing import Any


def log(**record: object) -> None:
    with open(LOG, "a", encoding="utf-8") as file:
        file.write(json.dumps(record, default=str) + "\n")


def time_tools(tool_class: Any, interrupt: str) -> None:
    attempt, running, counts = tool_class.attempt, set(), Counter[str]()

    async def timed(tool: Any, call: Any) -> Any:
        if call.id in running:  # a wrapper is handing the same call on
            return await attempt(tool, call)
        running.add(call.id)
        counts[call.name] += 1
        if interrupt == f"{call.name}:{counts[call.name]}":
            print("^C", flush=True)
            signal.raise_signal(signal.SIGINT)
        start, failed = time.time(), True
        try:
            result = await attempt(tool, call)
            failed = result.is_error
            return result
        finally:
            running.discard(call.id)
            log(kind="tool", id=call.id, title=tool.title(call), start=start, end=time.time(), failed=failed)

    tool_class.attempt = timed


def note_events(event_class: Any) -> None:
    initialise = event_class.__init__

    def noted(event: Any, *arguments: Any, **named: Any) -> None:
        initialise(event, *arguments, **named)
        log(kind=event_class.__name__.lower(), start=time.time(), **vars(event))

    event_class.__init__ = noted


def note_stops(session_class: Any) -> None:
    send = session_class.send

    async def noted(session: Any, prompt: Any) -> AsyncIterator[Any]:
        try:
            async with aclosing(send(session, prompt)) as events:
                async for event in events:
                    yield event
        finally:
            log(kind="stopped", start=time.time(), **vars(session.stopped))

    session_class.send = noted


def note_questions(console: Any) -> None:
    ask = console.ask

    def noted(question: str) -> Any:
        log(kind="question", start=time.time(), text=question)
        return ask(question)

    console.ask = noted


class Typist(io.TextIOBase):
    """A terminal with someone at it. A pipe would not do: agents take it to mean that nobody is there."""

    def __init__(self, answer: str) -> None:
        self.answer = answer

    def isatty(self) -> bool:
        return True

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        print(self.answer, flush=True)  # a terminal shows what is typed
        return f"{self.answer}\n"


def seat_user(answer: str, script: Path) -> None:
    sys.stdin = Typist(answer)
    if script.name == "__main__.py":  # a demo runs the full agent with --print, which would ask nobody
        question: Any = import_module("minicoder.question")
        question.nobody = question.on_console


def attach(package: Path, interrupt: str) -> None:
    if package.is_dir():
        time_tools(import_module("minicoder.tool").Tool, interrupt)
        note_questions(import_module("minicoder.console"))
    if (package / "session.py").exists():
        note_stops(import_module("minicoder.session").Session)
        for name in ("Again", "Retrying", "Notice"):
            note_events(getattr(import_module("minicoder.events"), name))


def explain_crash(kind: type[BaseException], error: BaseException, stack: Any) -> None:
    """Only the agent's own frames: the probe's and asyncio's would bury them."""
    if kind is EOFError:  # Ctrl+D at a bare input()
        return
    frames = [frame for frame in traceback.extract_tb(stack) if frame.filename.startswith(sys.path[0])]
    lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
    print("Traceback (most recent call last):\n", *lines, sep="", end="", file=sys.stderr)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # importing an SDK makes many objects and no garbage
    atexit.register(gc.freeze)  # or leaving takes a last, slow look at them all
    _, LOG, INTERRUPT, ANSWER, *sys.argv = sys.argv
    script = Path(sys.argv[0])
    home = script.parent.parent if script.name == "__main__.py" else script.parent
    sys.path[0] = str(home)
    sys.excepthook = explain_crash
    attach(home / "minicoder", INTERRUPT)
    if ANSWER:
        seat_user(ANSWER, script)
    runpy.run_path(str(script), run_name="__main__")
