"""Start the terminal that suits this device, and end it cleanly on a signal."""

import asyncio
import os
import signal
import sys
import threading
from pathlib import Path

from minicoder.full.terminal.chat import OpenChat
from minicoder.full.terminal.driver import Driver

SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
CLOSING_SECONDS = 1.0  # until then, one Ctrl+C too many does not cut the clean-up short


def offer_exit(overdue: threading.Event) -> None:
    overdue.set()
    print("Still closing. Press Ctrl+C to leave at once.", file=sys.stderr)


def interact(open_chat: OpenChat, root: Path, history_file: Path, first_prompt: str, thinking: bool) -> None:
    """Talk until the user leaves. If a signal ends the talk, exit with the shell's code for that signal."""
    attended = sys.stdin.isatty() and sys.stdout.isatty()
    overdue = threading.Event()
    patience = threading.Timer(CLOSING_SECONDS, offer_exit, [overdue])  # a thread, as the loop may be stuck
    driver = Driver(open_chat, on_closing=patience.start)
    driver.submit(first_prompt)
    ended_by: list[int] = []

    def react(number: int, loop: asyncio.AbstractEventLoop) -> None:
        if overdue.is_set():
            os._exit(128 + number)  # an exception would only wait for the same task or thread again
        elif number == signal.SIGINT and attended and driver.running:
            loop.call_soon_threadsafe(driver.interrupt)
        elif not driver.leaving.is_set():
            ended_by.append(number)
            loop.call_soon_threadsafe(driver.leaving.set)

    async def talk() -> None:
        loop = asyncio.get_running_loop()
        for each in SIGNALS:
            signal.signal(each, lambda number, _: react(number, loop))
        if attended and os.environ.get("TERM") not in ("dumb", "unknown"):
            from minicoder.full.terminal.screen import Screen

            await Screen(driver, root, history_file).run(thinking)
        else:
            from minicoder.full.terminal.plain import Plain

            await driver.serve(Plain(driver, attended, thinking))

    handlers = {each: signal.getsignal(each) for each in SIGNALS}
    try:
        asyncio.run(talk())
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        patience.cancel()
    if ended_by:
        raise SystemExit(128 + ended_by[0])
