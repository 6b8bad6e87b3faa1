"""What the user can do to the talk: send a line, interrupt a run, or leave. The driver acts on it."""

import asyncio
from collections import deque
from collections.abc import Mapping

from minicoder.full.terminal.chat_protocol import Chat


class Controls:
    def __init__(self) -> None:
        self.chat: Chat | None = None  # the user may type before it has opened
        self.waiting: deque[str] = deque()
        self.running: asyncio.Task[None] | None = None
        self.began = 0.0  # when the latest run did
        self.wake = asyncio.Event()  # the driver may have something to do
        self.leaving = asyncio.Event()  # set this to end the talk

    def would_steer(self, line: str) -> bool:
        """Words steer the run under way. A command waits its turn."""
        if not self.running or self.running.cancelling():
            return False
        return not line.startswith(("/", "!"))

    def submit(self, line: str) -> None:
        if line.partition(" ")[0] in ("/exit", "/quit"):
            self.leaving.set()
        elif self.chat and self.would_steer(line):
            self.chat.steer(line)
        elif line.strip():
            self.waiting.append(line)
            self.wake.set()

    def interrupt(self) -> None:
        if self.running and not self.running.cancelling():  # a second cancel would cut its clean-up short
            self.running.cancel()

    def commands(self) -> Mapping[str, str]:
        return self.chat.commands() if self.chat else {}
