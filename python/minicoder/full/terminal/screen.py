"""The input at the foot of the terminal, and the printing of finished lines above it.

Until the first frame is drawn it imports nothing heavier than prompt_toolkit.
"""

from __future__ import annotations

import asyncio
import importlib
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.history import ThreadedHistory
from prompt_toolkit.renderer import CPR_Support

from minicoder.full.terminal.completion import PrivateHistory, Suggestions
from minicoder.full.terminal.driver import Driver
from minicoder.full.terminal.keys import bindings
from minicoder.full.terminal.layout import STYLE, arrange

if TYPE_CHECKING:
    from minicoder.full.terminal.menu import Menu
    from minicoder.full.terminal.view import View

FRAME_SECONDS = 1 / 30
SPIN_SECONDS = 0.1
ESCAPE_SECONDS = 0.05  # how long to wait to tell Esc from the start of another key's code
HINT_SECONDS = 2.0
HOLD_FRAME, SHOW_FRAME = "\x1b[?2026h", "\x1b[?2026l"  # terminals that do not know these ignore them


class Screen:
    def __init__(self, driver: Driver, root: Path, history_file: Path) -> None:
        self.driver, self.root = driver, root
        self.view: View | None = None  # None until rich has loaded
        self.menu: Menu | None = None  # the question that has been put
        self.answering = False  # whether that question has the keyboard yet
        self.hint, self.hint_until = "", 0.0
        self.painted = asyncio.Event()
        self.draft = Buffer(
            completer=Suggestions(root, lambda: driver.chat.commands() if driver.chat else {}),
            history=ThreadedHistory(PrivateHistory(history_file)),
            complete_while_typing=True,
        )
        self.words = Buffer()  # an answer has its own buffer, so the half-typed prompt survives it
        self.app: Application[None] = Application(
            arrange(self),
            style=STYLE,
            key_bindings=bindings(self),
            erase_when_done=True,
            min_redraw_interval=FRAME_SECONDS,
            before_render=lambda _: self.print_finished(),
            after_render=lambda _: self.finish_frame(),
        )
        self.app.ttimeoutlen = self.app.timeoutlen = ESCAPE_SECONDS
        self.app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED  # we never need the cursor's row
        # Each erasing would turn this off until the next frame, and a paste just then would run line by line.
        self.end_pasting = self.app.output.disable_bracketed_paste
        self.app.output.disable_bracketed_paste = lambda: None  # type: ignore[method-assign]

    async def run(self, thinking: bool) -> None:
        drawing = asyncio.create_task(self.draw())
        await self.painted.wait()
        await asyncio.to_thread(importlib.import_module, "minicoder.full.terminal.dialogue")
        from minicoder.full.terminal.dialogue import Dialogue

        dialogue = Dialogue(self, drawing, thinking)
        self.view = dialogue.view
        try:
            await self.driver.serve(dialogue)
        finally:
            with suppress(OSError):
                self.app.output.write_raw(self.view.take())  # whatever closing had to say
                self.app.output.flush()
        await drawing

    async def draw(self) -> None:
        spinning = asyncio.create_task(self.spin())
        try:
            with suppress(EOFError, OSError):  # the terminal has gone
                await self.app.run_async(set_exception_handler=False, handle_sigint=False)
        finally:
            spinning.cancel()
            with suppress(OSError):
                self.end_pasting()
                self.app.output.flush()
            self.painted.set()
            self.driver.leaving.set()

    async def spin(self) -> None:
        while True:
            await asyncio.sleep(SPIN_SECONDS)
            if self.driver.running or self.hint or (self.view and any(self.view.top.walk())):
                self.app.invalidate()
            if time.monotonic() > self.hint_until:
                self.hint = ""

    def print_finished(self) -> None:
        """Erase the live rows and print in their place. The frame that follows draws them again below."""
        if not self.view:
            return
        output = self.app.output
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

    def flash(self, hint: str) -> None:
        self.hint, self.hint_until = hint, time.monotonic() + HINT_SECONDS

    def put_back(self, *lines: str) -> None:
        if any(lines):
            self.draft.document = Document("\n".join(filter(None, [*lines, self.draft.text])))
