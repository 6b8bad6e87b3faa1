"""Start the terminal that suits this device, and end it cleanly on a signal."""

import asyncio
import importlib
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from minicoder.full.terminal.chat_protocol import OpenChat
from minicoder.full.terminal.controls import Controls
from minicoder.full.terminal.driver import Driver, Front

SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
CLOSING_SECONDS = 1.0  # until then, one Ctrl+C too many does not cut the clean-up short


class Signals:
    """Ctrl+C interrupts a run. Any other signal ends the talk, and ends the process if that takes long."""

    def __init__(self, controls: Controls, *, attended: bool) -> None:
        self.controls = controls
        self.attended = attended
        self.exit_code = 0  # the shell's code for the signal that ended the talk
        self.overdue = threading.Event()
        self.patience = threading.Timer(CLOSING_SECONDS, self.offer_exit)  # a thread: the loop may be stuck
        self.earlier_handlers = {each: signal.getsignal(each) for each in SIGNALS}

    def listen(self) -> None:
        loop = asyncio.get_running_loop()
        for each in SIGNALS:
            signal.signal(each, lambda number, _: self.react(number, loop))

    def react(self, number: int, loop: asyncio.AbstractEventLoop) -> None:
        if self.overdue.is_set():
            os._exit(128 + number)  # an exception would only wait for the same task or thread again
        elif number == signal.SIGINT and self.attended and self.controls.running:
            loop.call_soon_threadsafe(self.controls.interrupt)
        elif not self.controls.leaving.is_set():
            self.exit_code = self.exit_code or 128 + number
            loop.call_soon_threadsafe(self.controls.leaving.set)

    def offer_exit(self) -> None:
        self.overdue.set()
        print("Still closing. Press Ctrl+C to leave at once.", file=sys.stderr)

    def restore(self) -> None:
        for each, handler in self.earlier_handlers.items():
            signal.signal(each, handler)
        self.patience.cancel()


@asynccontextmanager
async def on_screen(
    controls: Controls, root: Path, history_file: Path, *, thinking: bool
) -> AsyncIterator[Front]:
    """Draw the prompt first, and load what shows the replies while the user starts typing."""
    from minicoder.full.terminal.live_area import LiveArea
    from minicoder.full.terminal.screen import Screen

    screen = Screen(LiveArea(controls, root, history_file))
    drawing = asyncio.create_task(screen.draw())
    await screen.painted.wait()
    await asyncio.to_thread(importlib.import_module, "minicoder.full.terminal.dialogue")
    from minicoder.full.terminal.dialogue import Dialogue

    try:
        yield Dialogue(screen, drawing, thinking=thinking)
    finally:
        screen.print_last_words()
    await drawing


def interact(
    open_chat: OpenChat, root: Path, history_file: Path, first_prompt: str, *, thinking: bool
) -> None:
    """Talk until the user leaves. If a signal ends the talk, exit with the shell's code for that signal."""
    attended = sys.stdin.isatty() and sys.stdout.isatty()
    controls = Controls()
    controls.submit(first_prompt)
    signals = Signals(controls, attended=attended)

    async def serve(front: Front) -> None:
        await Driver(open_chat, controls, front).serve(on_closing=signals.patience.start)

    async def talk() -> None:
        signals.listen()
        if attended and os.environ.get("TERM") not in ("dumb", "unknown"):
            async with on_screen(controls, root, history_file, thinking=thinking) as dialogue:
                await serve(dialogue)
        else:
            from minicoder.full.terminal.greeting import start_line
            from minicoder.full.terminal.plain import Plain

            plain = Plain(controls, attended=attended, thinking=thinking)
            if attended:
                plain.printer.line(start_line(root))
            await serve(plain)

    try:
        asyncio.run(talk())
    finally:
        signals.restore()
    if signals.exit_code:
        raise SystemExit(signals.exit_code)
