"""The input at the foot of the terminal, and the printing of finished lines above it.

Until the first frame is drawn it imports nothing heavier than prompt_toolkit.
"""

import asyncio
import time
from contextlib import suppress

from prompt_toolkit import Application
from prompt_toolkit.renderer import CPR_Support

from minicoder.full.terminal.keys import bindings
from minicoder.full.terminal.layout import STYLE, arrange
from minicoder.full.terminal.live_area import LiveArea

FRAME_SECONDS = 1 / 30
SPIN_SECONDS = 0.1
ESCAPE_SECONDS = 0.05  # how long to wait to tell Esc from the start of another key's code
# Terminals that do not know these two codes ignore them.
HOLD_FRAME = "\x1b[?2026h"
SHOW_FRAME = "\x1b[?2026l"


class Screen:
    def __init__(self, area: LiveArea) -> None:
        self.area = area
        self.painted = asyncio.Event()
        self.app: Application[None] = Application(
            arrange(area),
            style=STYLE,
            key_bindings=bindings(area, self.suspend),
            erase_when_done=True,
            min_redraw_interval=FRAME_SECONDS,
            before_render=lambda _: self.print_finished(),
            after_render=lambda _: self.finish_frame(),
        )
        self.app.ttimeoutlen = ESCAPE_SECONDS
        self.app.timeoutlen = ESCAPE_SECONDS
        self.app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED  # we never need the cursor's row
        # Each erasing would turn this off until the next frame, and a paste just then would run line by line.
        self.end_pasting = self.app.output.disable_bracketed_paste
        self.app.output.disable_bracketed_paste = lambda: None  # type: ignore[method-assign]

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
            self.area.controls.leaving.set()

    async def spin(self) -> None:
        while True:
            await asyncio.sleep(SPIN_SECONDS)
            if self.area.is_moving():
                self.app.invalidate()
            if time.monotonic() > self.area.hint_until:
                self.area.hint = ""

    def print_finished(self) -> None:
        """Erase the live rows and print in their place. The frame that follows draws them again below."""
        view = self.area.view
        if not view:
            return
        output = self.app.output
        view.console.width = output.get_size().columns
        text = view.take()
        if not text:
            return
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

    def print_last_words(self) -> None:
        """Whatever closing had to say, after the last frame."""
        if self.area.view:
            with suppress(OSError):
                self.app.output.write_raw(self.area.view.take())
                self.app.output.flush()

    def suspend(self) -> None:
        self.end_pasting()  # the next frame turns it on again
        self.app.suspend_to_background()
