"""Run an agent's script with a stopwatch on it, so that the taught code needs no tracing of its own.

    python probe.py LOG INTERRUPT ANSWER SCRIPT [ARGUMENT ...]

The model server sees requests. This adds what it cannot see: when each tool ran, each question put to the
user, and why the loop went on or stopped. INTERRUPT, such as "Bash:2", presses Ctrl+C during that call.
ANSWER, unless it is empty, seats a user at the keyboard who types it at every question.

The agent may be a reader's own, half typed or with other names. What is not as in the book goes unnoted.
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
from contextlib import aclosing, contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from inspect import isasyncgenfunction, iscoroutinefunction, isfunction
from pathlib import Path
from typing import Any

# The id of the tool call that the running code is part of. It tells a sub-agent's notes from its parent's.
WITHIN = ContextVar("within", default="")


def log(**record: object) -> None:
    with open(LOG, "a", encoding="utf-8") as file:
        file.write(json.dumps({**record, "within": WITHIN.get()}, default=str) + "\n")


def log_event(kind: str, event: object) -> None:
    said = {name: str(getattr(event, name, "")) for name in ("reason", "detail", "error", "text")}
    log(kind=kind, start=time.time(), **said)


def title_of(tool: Any, call: Any) -> str:
    with suppress(Exception):
        return str(tool.title(call))
    return f"{call.name}({getattr(call, 'input', '')})"


class Stopwatch:
    def __init__(self, interrupt: str) -> None:
        self.interrupt = interrupt
        self.counts = Counter[str]()

    @contextmanager
    def timing(self, tool: Any, arguments: list[Any]) -> Iterator[dict[str, Any]]:
        """Gives the call's note, for the caller to say whether it failed."""
        calls = [each for each in arguments if hasattr(each, "id") and hasattr(each, "name")]
        if not calls or calls[0].id == WITHIN.get():  # the second: a wrapper is handing the same call on
            yield {}
            return
        call = calls[0]
        note = {"id": call.id, "title": title_of(tool, call), "start": time.time(), "failed": True}
        self.counts[call.name] += 1
        if self.interrupt == f"{call.name}:{self.counts[call.name]}":
            print("^C", flush=True)
            signal.raise_signal(signal.SIGINT)
        outer = WITHIN.get()
        WITHIN.set(call.id)
        try:
            yield note
        finally:
            WITHIN.set(outer)
            log(kind="tool", **note, end=time.time())


def time_tools(tool_class: Any, stopwatch: Stopwatch) -> None:
    attempt: Any = getattr(tool_class, "attempt", None)

    def timed(tool: Any, *arguments: Any, **named: Any) -> Any:
        with stopwatch.timing(tool, [*arguments, *named.values()]) as note:
            result = attempt(tool, *arguments, **named)
            note["failed"] = getattr(result, "is_error", False)
            return result

    async def timed_async(tool: Any, *arguments: Any, **named: Any) -> Any:
        with stopwatch.timing(tool, [*arguments, *named.values()]) as note:
            result = await attempt(tool, *arguments, **named)
            note["failed"] = getattr(result, "is_error", False)
            return result

    if is_method(tool_class, "attempt"):
        tool_class.attempt = timed_async if iscoroutinefunction(attempt) else timed


def is_method(owner: Any, name: str) -> bool:
    return isinstance(owner, type) and isfunction(vars(owner).get(name))


def note_events(event_class: Any, kind: str) -> None:
    if not is_method(event_class, "__init__"):
        return
    initialise = event_class.__init__

    def noted(event: Any, *arguments: Any, **named: Any) -> None:
        initialise(event, *arguments, **named)
        log_event(kind, event)

    event_class.__init__ = noted


def note_stops(session_class: Any) -> None:
    if not is_method(session_class, "send") or not isasyncgenfunction(session_class.send):
        return
    send = session_class.send

    async def noted(session: Any, *arguments: Any, **named: Any) -> AsyncIterator[Any]:
        event = None
        try:
            async with aclosing(send(session, *arguments, **named)) as events:
                async for event in events:
                    yield event
        finally:
            log_event("stopped", getattr(session, "stopped", event))

    session_class.send = noted


def note_questions(console: Any) -> None:
    ask = getattr(console, "ask", None)
    if not isfunction(ask):
        return

    def noted(*arguments: Any, **named: Any) -> Any:
        words = [each for each in (*arguments, *named.values()) if isinstance(each, str)]
        log(kind="question", start=time.time(), text=" ".join(words))
        return ask(*arguments, **named)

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


def module_in(package: Path, name: str) -> Any:
    """None if it is missing or broken. An agent that needs it will then say so itself."""
    if (package / f"{name}.py").exists():
        with suppress(Exception):
            return import_module(f"minicoder.{name}")
    return None


def attach(package: Path, interrupt: str) -> None:
    """To whichever of these parts the agent has so far."""
    time_tools(getattr(module_in(package, "tool"), "Tool", None), Stopwatch(interrupt))
    note_questions(module_in(package, "console"))
    note_stops(getattr(module_in(package, "session"), "Session", None))
    if (package / "session.py").exists():  # without a session, no stop would be noted to go with these
        events = module_in(package, "events")
        for name in ("Again", "Retrying", "Notice"):
            note_events(getattr(events, name, None), name.lower())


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
