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
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from importlib import import_module
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any


def log(**record: object) -> None:
    with open(LOG, "a", encoding="utf-8") as file:
        file.write(json.dumps(record, default=str) + "\n")


class Stopwatch:
    def __init__(self, interrupt: str) -> None:
        self.interrupt = interrupt
        self.running: set[str] = set()
        self.counts = Counter[str]()

    @contextmanager
    def timing(self, tool: Any, call: Any) -> Iterator[dict[str, Any]]:
        """Gives the call's note, for the caller to say whether it failed."""
        title = tool.title(call) if hasattr(tool, "title") else f"{call.name}({call.input})"
        note = {"kind": "tool", "id": call.id, "title": title, "start": time.time(), "failed": True}
        if call.id in self.running:  # a wrapper is handing the same call on
            yield note
            return
        self.running.add(call.id)
        self.counts[call.name] += 1
        if self.interrupt == f"{call.name}:{self.counts[call.name]}":
            print("^C", flush=True)
            signal.raise_signal(signal.SIGINT)
        try:
            yield note
        finally:
            self.running.discard(call.id)
            log(**note, end=time.time())


def time_tools(tool_class: Any, stopwatch: Stopwatch) -> None:
    attempt = tool_class.attempt

    def timed(tool: Any, call: Any) -> Any:
        with stopwatch.timing(tool, call) as note:
            result = attempt(tool, call)
            note["failed"] = result.is_error
            return result

    async def timed_async(tool: Any, call: Any) -> Any:
        with stopwatch.timing(tool, call) as note:
            result = await attempt(tool, call)
            note["failed"] = result.is_error
            return result

    tool_class.attempt = timed_async if iscoroutinefunction(attempt) else timed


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
    """To whichever of these parts the agent has so far."""
    if (package / "tool.py").exists():
        time_tools(import_module("minicoder.tool").Tool, Stopwatch(interrupt))
    if (package / "console.py").exists():
        note_questions(import_module("minicoder.console"))
    if (package / "session.py").exists():
        note_stops(import_module("minicoder.session").Session)
        events = import_module("minicoder.events")
        for name in ("Again", "Retrying", "Notice"):
            if hasattr(events, name):
                note_events(getattr(events, name))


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
