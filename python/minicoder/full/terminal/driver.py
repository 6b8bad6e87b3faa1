"""Hand the user's lines to the chat, one run at a time. It knows nothing of keys or drawing."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Protocol

from minicoder.full.terminal.chat_protocol import Chat, OpenChat
from minicoder.full.terminal.controls import Controls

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
    def __init__(self, open_chat: OpenChat, controls: Controls, front: Front) -> None:
        self.open_chat = open_chat
        self.controls = controls
        self.front = front

    async def serve(self, on_closing: Callable[[], None]) -> None:
        """Open the chat, run lines until the user leaves, and close it."""
        controls = self.controls
        talk = asyncio.create_task(self.talk())
        talk.add_done_callback(lambda _: controls.leaving.set())
        await controls.leaving.wait()
        await self.front.close()
        on_closing()
        if not controls.chat:
            talk.cancel()  # it is still opening
        controls.interrupt()
        controls.wake.set()
        with suppress(asyncio.CancelledError):
            await talk

    async def talk(self) -> None:
        async with self.open_chat(self.front.ask, self.show) as chat:
            self.controls.chat = chat
            self.front.idle("")
            while not self.controls.leaving.is_set():
                events = self.next_run(chat)
                if events:
                    await self.run(chat, events)
                else:
                    self.controls.wake.clear()
                    await self.controls.wake.wait()

    def show(self, event: Event, parent: Call | None) -> None:
        self.front.show(event, parent)
        self.controls.wake.set()  # it may be the end of a background task

    def next_run(self, chat: Chat) -> Events | None:
        if not self.controls.waiting:
            return chat.follow_up()
        line = self.controls.waiting.popleft()
        self.front.echo(line)
        return chat.send(line)

    async def run(self, chat: Chat, events: Events) -> None:
        from minicoder.events import Stopped

        run = asyncio.create_task(self.read(chat, events))
        self.controls.began = time.monotonic()
        self.controls.running = run
        await asyncio.wait([run])
        self.controls.running = None
        try:
            run.result()
        except asyncio.CancelledError:
            self.front.show(Stopped("aborted"), None)
        except Exception as error:  # a fault in one command must not cost the user the conversation
            self.front.show(Stopped("error", f"{type(error).__name__}: {error}"), None)
        self.front.idle(chat.unsent() or chat.draft())

    async def read(self, chat: Chat, events: Events) -> None:
        """Show a run, and then run any steering that came too late for it."""
        async with aclosing(events):
            async for event in events:
                self.front.show(event, None)
        line = chat.unsent()
        if line:
            await self.read(chat, chat.send(line))
