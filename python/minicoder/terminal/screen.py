"""The input at the foot of the terminal, what is live around it, and the printing of finished lines above.

Until the first frame is drawn it imports nothing heavier than prompt_toolkit.
"""

from __future__ import annotations

import asyncio
import importlib
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import ThreadedHistory
from prompt_toolkit.renderer import CPR_Support

from minicoder.terminal.completion import PrivateHistory, Suggestions
from minicoder.terminal.driver import Driver, Front
from minicoder.terminal.keys import bindings
from minicoder.terminal.layout import STYLE, arrange, menu_rows, status_line

if TYPE_CHECKING:
    from minicoder.events import Event
    from minicoder.question import Answer, Question
    from minicoder.terminal.menu import Menu
    from minicoder.terminal.view import View
    from minicoder.tool import Call

FRAME_SECONDS = 1 / 30
SPIN_SECONDS = 0.1
ESCAPE_SECONDS = 0.05  # how long to wait to tell Esc from the start of another key's code
HINT_SECONDS = 2.0
QUIET_SECONDS = 0.4  # the keyboard must rest this long before a question takes it over
QUIET_MID_SENTENCE_SECONDS = 1.5
RESERVED_ROWS = 8  # kept free of live output, for the input and the status line
HOLD_FRAME, SHOW_FRAME = "\x1b[?2026h", "\x1b[?2026l"  # terminals that do not know these ignore them


class Screen(Front):
    def __init__(self, driver: Driver, root: Path, history_file: Path, thinking: bool) -> None:
        self.driver, self.thinking = driver, thinking
        self.view: View | None = None
        self.menu: Menu | None = None  # set once a question has the keyboard
        self.reply: asyncio.Future[Answer] | None = None  # set from the moment that it is asked
        self.one_question, self.painted = asyncio.Lock(), asyncio.Event()
        self.last_key = self.began = self.hint_until = 0.0
        self.hint = ""
        self.draft = Buffer(
            completer=Suggestions(root, lambda: driver.chat.commands() if driver.chat else {}),
            history=ThreadedHistory(PrivateHistory(history_file)),
            complete_while_typing=True,
        )
        self.words = Buffer()  # an answer has its own buffer, so the half-typed prompt survives it
        self.app: Application[None] = Application(
            arrange(self.draft, self.words, lambda: self.menu is not None, self.live, self.rows, self.footer),
            style=STYLE,
            key_bindings=bindings(self),
            erase_when_done=True,
            min_redraw_interval=FRAME_SECONDS,
            before_render=lambda _: self.print_finished(),
            after_render=lambda _: self.finish_frame(),
        )
        self.app.ttimeoutlen = self.app.timeoutlen = ESCAPE_SECONDS
        self.app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED  # we never need the cursor's row
        self.app.key_processor.before_key_press += lambda _: self.note_key()

    async def run(self) -> None:
        drawing = asyncio.create_task(self.app.run_async(set_exception_handler=False, handle_sigint=False))
        drawing.add_done_callback(lambda _: self.driver.leave())  # as when the window is closed
        drawing.add_done_callback(lambda _: self.painted.set())
        spinning = asyncio.create_task(self.spin())
        try:
            await self.painted.wait()
            await asyncio.to_thread(importlib.import_module, "minicoder.terminal.view")
            from rich.console import Console

            from minicoder.terminal.view import View

            self.view = View(Console(color_system="standard", legacy_windows=False), self.thinking)
            await self.driver.serve(self)
        finally:
            spinning.cancel()
            if self.app.is_running and not self.app.is_done:
                self.app.exit()
            with suppress(EOFError, OSError):  # the terminal has gone
                await drawing

    async def spin(self) -> None:
        while True:
            await asyncio.sleep(SPIN_SECONDS)
            if self.driver.running or self.hint or (self.view and any(self.view.activity.top.walk())):
                self.app.invalidate()

    def print_finished(self) -> None:
        """Erase the live rows and print in their place. The frame that follows draws them again below."""
        output = self.app.output
        if not self.view:
            return
        self.view.console.width = output.get_size().columns
        if text := self.view.take():
            output.write_raw(HOLD_FRAME)
            output.flush = lambda: None  # type: ignore[method-assign]  # sent alone, the erasing would flicker
            try:
                self.app.renderer.erase()
            finally:
                del output.flush
            output.write_raw(text.replace("\n", "\r\n"))

    def finish_frame(self) -> None:
        self.app.output.write_raw(SHOW_FRAME)
        self.app.output.flush()
        self.painted.set()

    def live(self) -> ANSI:
        if not self.view or self.reply:  # nothing comes between a question and its options
            return ANSI("")
        since = self.began if self.driver.running else None
        height = max(self.app.output.get_size().rows - RESERVED_ROWS, 1)
        return ANSI(self.view.encode(self.view.live(since, height)))

    def rows(self) -> StyleAndTextTuples:
        if self.menu:
            return menu_rows(self.menu, self.words.text)
        waiting = (f"waiting: {' '.join(line[:200].split())}" for line in self.driver.waiting)
        return [("dim", text)] if (text := "\n".join(waiting)) else []

    def footer(self) -> StyleAndTextTuples:
        if time.monotonic() > self.hint_until:
            self.hint = ""
        if self.menu:
            keys = "Numbers, or Space to tick" if self.menu.question.multiple else "A number, arrows"
            return [("dim", f"{keys}, or your own words; then Enter. Esc declines.")]
        if self.reply and self.draft.text:
            return [("ansiyellow", "A question waits for a pause in your typing.")]
        if self.hint or not self.driver.chat or self.driver.leaving:
            return [("dim", "Closing..." if self.driver.leaving else self.hint or "Starting...")]
        return status_line(self.driver.chat.status(), self.app.output.get_size().columns)

    def flash(self, hint: str) -> None:
        self.hint, self.hint_until = hint, time.monotonic() + HINT_SECONDS

    def note_key(self) -> None:
        self.last_key = time.monotonic()

    def show(self, event: Event, parent: Call | None) -> None:
        assert self.view
        self.view.show(event, parent)
        self.app.invalidate()

    def echo(self, line: str) -> None:
        assert self.view
        self.view.echo(line)
        if not self.driver.running:
            self.began = time.monotonic()
        self.app.invalidate()

    def idle(self, unsent: str) -> None:
        assert self.view
        self.view.end_text()
        self.view.activity.clear(self.view.activity.top)
        self.put_back(unsent)
        self.app.invalidate()

    def put_back(self, *lines: str) -> None:
        if any(lines):
            self.draft.document = Document("\n".join(filter(None, [*lines, self.draft.text])))

    async def ask(self, question: Question) -> Answer:
        from minicoder.question import Answer
        from minicoder.terminal.menu import Menu

        assert self.view
        async with self.one_question:
            if self.driver.leaving:
                return Answer()
            self.view.pose(question)
            self.reply = reply = asyncio.Future[Answer]()
            try:
                await self.wait_for_quiet(reply)
                self.menu = Menu(question)
                self.words.reset()
                self.app.layout.focus(self.words)
                self.app.invalidate()
                answer = await reply
            finally:
                self.menu = self.reply = None
                self.app.layout.focus(self.draft)
                self.app.invalidate()
            self.view.say(f"> {', '.join(answer.chosen) or answer.text or '(no answer)'}", "yellow")
            return answer

    async def wait_for_quiet(self, reply: asyncio.Future[Answer]) -> None:
        """Keys that were on their way before the user saw the question belong to the prompt."""
        self.painted.clear()
        self.app.invalidate()
        await self.painted.wait()
        self.note_key()
        while not reply.done():
            await asyncio.sleep(SPIN_SECONDS)
            quiet = QUIET_MID_SENTENCE_SECONDS if self.draft.text else QUIET_SECONDS
            if time.monotonic() - self.last_key >= quiet:
                return

    def decline(self) -> None:
        if self.reply and not self.reply.done():
            from minicoder.question import Answer

            self.reply.set_result(Answer())
