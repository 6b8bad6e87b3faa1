"""The talk as plain lines, for pipes and for terminals that cannot move their cursor."""

import asyncio
import io
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from minicoder.console import say
from minicoder.events import Event, Notice, Stopped, ToolStarted
from minicoder.full.terminal.controls import Controls
from minicoder.full.terminal.driver import Front
from minicoder.full.terminal.menu import Menu, exact
from minicoder.full.terminal.printer import Printer
from minicoder.question import Answer, Question, one_at_a_time
from minicoder.tool import Call


def input_lines() -> Iterator[str]:
    """Not through sys.stdin: a thread left waiting on that would hold its lock while Python exits."""
    with suppress(OSError), open(sys.stdin.fileno(), "rb", closefd=False) as stdin:
        yield from io.TextIOWrapper(stdin, sys.stdin.encoding, errors="replace", newline="\n")


class Plain(Front):
    def __init__(self, controls: Controls, *, attended: bool, thinking: bool) -> None:
        self.controls = controls
        self.attended = attended
        self.printer = Printer(thinking=thinking)
        self.put_in_turn = one_at_a_time(self.put)
        self.menu: Menu | None = None  # the question that waits for the next line
        self.reading = False  # whether a thread waits for a line
        self.typed = False  # whether any line has come yet
        self.lines = input_lines()

    def show(self, event: Event, parent: Call | None) -> None:
        match event:
            case Notice(text):
                self.printer.line(text)
            case Stopped("finished"):
                self.printer.line(end="")
            case ToolStarted(_, title) if parent:
                self.printer.line(f"  * {title}")
            case _ if not parent or isinstance(event, Stopped):
                self.printer.show(event)

    def echo(self, line: str) -> None:
        if not (self.attended and self.typed):
            self.printer.line(f"> {line}")

    def idle(self, unsent: str) -> None:
        if not self.controls.waiting and not self.controls.leaving.is_set():
            self.listen("> ")

    async def close(self) -> None:
        if self.menu:
            self.menu.decline()

    async def ask(self, question: Question) -> Answer:
        if self.attended:
            return await self.put_in_turn(question)
        self.printer.line(f"{question.title} (no answer: this is not a terminal)")
        return Answer()

    async def put(self, question: Question) -> Answer:
        menu = Menu(question)
        self.menu = menu
        options = (label for _, label in menu.rows(""))
        self.printer.line("\n".join([question.title, exact(question.detail), *options]))
        if sys.platform != "win32":
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what was typed ahead is no answer
        self.listen("A number: " if question.options_only else "A number, or your own words: ")
        try:
            return await menu.reply
        finally:
            self.menu = None

    def listen(self, prompt: str) -> None:
        """Read one line, in a thread so that background work and signals are not kept waiting."""
        loop = asyncio.get_running_loop()

        def read() -> None:
            line = next(self.lines, "")
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self.hear, line)

        if self.attended:
            say(prompt, end="")
        if not self.reading:
            self.reading = True
            threading.Thread(target=read, daemon=True).start()

    def hear(self, line: str) -> None:
        self.reading = False
        self.typed = True
        words = line.removeprefix("\ufeff").strip()
        if not line:
            self.controls.leaving.set()
        elif self.menu:
            self.menu.answer(words)
            self.menu.decline()  # if the line was empty
        elif words:
            if self.controls.would_steer(words):
                self.echo(words)
            self.controls.submit(words)
        if self.controls.chat and not self.controls.running:
            self.idle("")
