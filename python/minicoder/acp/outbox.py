"""Updates on their way to the editor, in order. It listens only while a prompt is running."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import acp

from minicoder.acp.view import Update


class Outbox:
    def __init__(self, client: acp.Client, session_id: str) -> None:
        self.client = client
        self.session_id = session_id
        self.waiting = asyncio.Queue[Update]()
        self.listening = asyncio.Event()

    def post(self, update: Update) -> None:
        self.waiting.put_nowait(update)

    @asynccontextmanager
    async def delivering(self) -> AsyncIterator[None]:
        """What is posted outside this waits for the next time."""
        courier = asyncio.create_task(self.deliver())
        self.listening.set()
        try:
            yield
        finally:
            self.listening.clear()
            try:
                await self.waiting.join()
            finally:
                courier.cancel()

    async def deliver(self) -> None:
        while True:
            update = await self.waiting.get()
            try:
                await self.client.session_update(self.session_id, update)
            except ConnectionError:  # the editor has left, and the session is about to close
                pass
            except Exception:  # one update that is lost must not hold up the rest
                logging.exception("Could not send an update to the editor.")
            finally:
                self.waiting.task_done()

    async def caught_up(self) -> None:
        """Wait until the editor is listening, and has been sent everything."""
        await self.listening.wait()
        await self.waiting.join()
