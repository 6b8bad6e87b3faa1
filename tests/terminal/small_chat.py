"""A stand-in for what the real agent cannot be made to do: open slowly, raise, dawdle, or never close."""

import asyncio
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

from minicoder.events import Notice
from minicoder.full.terminal.chat_protocol import Status
from minicoder.full.terminal.interact import interact
from minicoder.question import Question


async def appears(name):
    while not Path(name).exists():
        await asyncio.sleep(0.02)


class SmallChat:
    def __init__(self):
        self.steering = ""

    async def send(self, line):
        if line == "/broken":
            raise KeyError("[/oops]")
        if line == "/hold":
            await appears("go")
        yield Notice(f"Heard: {line}")

    def steer(self, line):
        self.steering += line

    def unsent(self):
        words, self.steering = self.steering, ""
        return words

    def draft(self):
        return ""

    printing = draft

    def send_to_background(self):
        return False

    def follow_up(self):
        return None

    def commands(self):
        return {"hold": "Wait for a file"}

    def status(self):
        return Status("small", "default", 50_000, 200_000, 0.25)


@asynccontextmanager
async def open_chat(ask, show):
    if "--slow" in sys.argv:
        await appears("open")
    if "--refuse" in sys.argv:
        await ask(Question("Trust it?", "", ("Yes", "No")))
        raise ValueError("Not trusted.")
    yield SmallChat()
    if "--stuck" in sys.argv:
        time.sleep(600)  # blocks the event loop too
    await asyncio.sleep(0.01)
    Path("closed").touch()
    show(Notice("Goodbye."), None)


try:
    interact(open_chat, Path.cwd(), Path.home() / "history", "", thinking=False)
except ValueError as error:
    sys.exit(str(error))
