"""Hand the user's lines to the chat, one run at a time. It knows nothing of keys or drawing."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Protocol

from minicoder.full.terminal.chat import Chat, OpenChat

if TYPE_CHECKING:
    from minicoder.events import Event, Events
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

    async def close(self) -> None:
        """Give the keyboard back, so that Ctrl+C is a signal again if the chat is slow to close."""


class Driver:
    front: Front  # set by `serve`

    def __init__(self, open_chat: OpenChat, on_closing: Callable[[], None]) -> None:
        self.open_chat, self.on_closing = open_chat, on_closing
        self.chat: Chat | None = None
        self.waiting: deque[str] = deque()
        self.running: asyncio.Task[None] | None = None
        self.began = 0.0  # when the latest run did
        self.wake = asyncio.Event()
        self.leaving = asyncio.Event()  # set this to end the talk

    def submit(self, line: str) -> None:
        """Words steer the run under way. A command waits its turn."""
        if line.partition(" ")[0] in ("/exit", "/quit"):
            self.leaving.set()
        elif self.chat and self.running and not self.running.cancelling() and line[0] not in "/!":
            self.front.echo(line)
            self.chat.steer(line)
        elif line.strip():
            self.waiting.append(line)
            self.wake.set()

    def interrupt(self) -> None:
        if self.running and not self.running.cancelling():  # a second cancel would cut its clean-up short
            self.running.cancel()

    async def serve(self, front: Front) -> None:
        """Open the chat, run lines until the user leaves, and close it."""
        self.front = front
        talk = asyncio.create_task(self.talk())
        talk.add_done_callback(lambda _: self.leaving.set())
        await self.leaving.wait()
        await front.close()
        self.on_closing()
        if not self.chat:
            talk.cancel()  # it is still opening
        self.interrupt()
        self.wake.set()
        with suppress(asyncio.CancelledError):
            await talk

    async def talk(self) -> None:
        def show(event: Event, parent: Call | None) -> None:
            self.front.show(event, parent)
            self.wake.set()  # it may be the end of a background task

        async with self.open_chat(self.front.ask, show) as chat:
            self.chat = chat
            self.front.idle("")
            while not self.leaving.is_set():
                if self.waiting:
                    self.front.echo(line := self.waiting.popleft())
                    await self.run(chat, chat.send(line))
                elif events := chat.follow_up():
                    await self.run(chat, events)
                else:
                    self.wake.clear()
                    await self.wake.wait()

    async def run(self, chat: Chat, events: Events) -> None:
        from minicoder.events import Stopped

        self.began = time.monotonic()
        self.running = run = asyncio.create_task(self.read(chat, events))
        await asyncio.wait([run])
        self.running = None
        if run.cancelled():
            self.front.show(Stopped("aborted"), None)
        elif error := run.exception():  # a fault in one command must not cost the user the conversation
            self.front.show(Stopped("error", f"{type(error).__name__}: {error}"), None)
        self.front.idle(chat.unsent() or chat.draft())

    async def read(self, chat: Chat, events: Events) -> None:
        """Show a run, and then run any steering that came too late for it."""
        async with aclosing(events):
            async for event in events:
                self.front.show(event, None)
        if line := chat.unsent():
            await self.read(chat, chat.send(line))
