"""Hand the user's lines to the chat, one run at a time. It knows nothing of keys or drawing."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Protocol

from minicoder.terminal.chat import EXITS, Chat, OpenChat

if TYPE_CHECKING:
    from minicoder.events import Event
    from minicoder.question import Answer, Question
    from minicoder.tool import Call


class Front(Protocol):
    """The side that faces the user."""

    async def ask(self, question: Question) -> Answer: ...

    def show(self, event: Event, parent: Call | None) -> None: ...

    def echo(self, line: str) -> None:
        """This line is on its way to the chat."""

    def idle(self, unsent: str) -> None:
        """No run is under way. `unsent` is what the user had typed ahead of an interrupted one."""


class Driver:
    def __init__(self, open_chat: OpenChat) -> None:
        self.open_chat = open_chat
        self.chat: Chat | None = None
        self.waiting: deque[str] = deque()
        self.running: asyncio.Task[None] | None = None
        self.opening: asyncio.Task[None] | None = None
        self.wake = asyncio.Event()
        self.leaving = False

    def submit(self, line: str) -> bool:
        """Take a line from the user. True if it went to the run under way, instead of waiting its turn."""
        if line.strip() in EXITS and (self.running or not self.waiting):
            self.leave()
        elif self.chat and self.running and not self.running.cancelling() and line[0] not in "/!":
            self.chat.steer(line)
            return True
        else:
            self.waiting.append(line)
            self.wake.set()
        return False

    def interrupt(self) -> None:
        if self.running and not self.running.cancelling():  # a second cancel would cut its clean-up short
            self.running.cancel()

    def leave(self) -> None:
        if self.opening and not self.leaving:
            self.opening.cancel()
        self.leaving = True
        self.interrupt()
        self.wake.set()

    async def serve(self, front: Front) -> None:
        """Open the chat, run lines until the user leaves, and close it."""
        if self.leaving:
            return
        self.opening = talk = asyncio.create_task(self.talk(front))
        await asyncio.wait([talk])
        if not talk.cancelled():
            talk.result()

    async def talk(self, front: Front) -> None:
        async with self.open_chat(front.ask, front.show) as chat:
            self.chat, self.opening = chat, None
            front.idle("")
            while not self.leaving:
                if not self.waiting:
                    await self.wake.wait()
                    self.wake.clear()
                elif (line := self.waiting.popleft()).strip() in EXITS:
                    self.leave()
                else:
                    front.echo(line)
                    await self.run(chat, line, front)

    async def run(self, chat: Chat, line: str, front: Front) -> None:
        from minicoder.events import Stopped

        self.running = run = asyncio.create_task(read(chat, line, front.show))
        await asyncio.wait([run])
        self.running, unsent = None, ""
        if run.cancelled():
            front.show(Stopped("aborted"), None)
            unsent = chat.unsent()
        elif error := run.exception():  # a fault in one command must not cost the user the conversation
            front.show(Stopped("error", f"{type(error).__name__}: {error}"), None)
            unsent = chat.unsent()
        front.idle(unsent)


async def read(chat: Chat, line: str, show: Callable[[Event, None], None]) -> None:
    """Run a line, and then any steering that came too late for it."""
    while line:
        async with aclosing(chat.send(line)) as events:
            async for event in events:
                show(event, None)
        line = chat.unsent()
