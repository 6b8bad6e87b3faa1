"""Start the terminal that suits this device, and end it cleanly on a signal."""

import asyncio
import os
import signal
import sys
from pathlib import Path

from minicoder.terminal.chat import OpenChat
from minicoder.terminal.driver import Driver

SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def interact(
    open_chat: OpenChat, root: Path, history_file: Path, first_prompt: str = "", thinking: bool = False
) -> None:
    """Talk until the user leaves. If a signal ends the talk, exit with the shell's code for that signal."""
    attended = sys.stdin.isatty() and sys.stdout.isatty()
    driver = Driver(open_chat)
    if first_prompt.strip():
        driver.submit(first_prompt)
    if attended and os.environ.get("TERM") not in ("dumb", "unknown"):
        from minicoder.terminal.screen import Screen

        talk = Screen(driver, root, history_file, thinking).run
    else:
        from minicoder.terminal.plain import Plain

        talk = Plain(driver, attended, thinking).run
    ended_by: list[int] = []

    def react(number: int) -> None:
        if number == signal.SIGINT and attended and driver.running:
            driver.interrupt()
        else:
            ended_by.append(number)
            driver.leave()

    async def main() -> None:
        loop = asyncio.get_running_loop()
        for each in SIGNALS:
            signal.signal(each, lambda number, _: loop.call_soon_threadsafe(react, number))
        await talk()

    handlers = {each: signal.getsignal(each) for each in SIGNALS}
    try:
        asyncio.run(main())
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
    if ended_by:
        raise SystemExit(128 + ended_by[0])
