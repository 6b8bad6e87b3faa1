"""What stands between each try's server and the model."""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass

from mock_model.backend import Backend, Json, invalid


class Shared:
    """A provider's client belongs to one event loop, and each try's server has its own. This joins them."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, name="gateway", daemon=True).start()

    async def __call__(self, request: Json) -> AsyncIterator[Json]:
        here = asyncio.get_running_loop()
        events: asyncio.Queue[Json | None] = asyncio.Queue()

        async def pump() -> None:
            source = self.backend(request)
            try:
                async for event in source:
                    here.call_soon_threadsafe(events.put_nowait, event)
            finally:
                if isinstance(source, AsyncGenerator):
                    await source.aclose()

        pumping = asyncio.run_coroutine_threadsafe(pump(), self.loop)
        ended = asyncio.wrap_future(pumping)
        ended.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while True:
                event = await events.get()
                if event is None:
                    break
                yield event
            await ended  # raises what the backend raised
        finally:
            pumping.cancel()  # if the agent hung up, the model need not go on


@dataclass
class Rationed:
    """Any agent can loop for ever, so the limit is kept here and not left to it."""

    backend: Backend
    left: int
    overdrawn: bool = False

    def __call__(self, request: Json) -> AsyncIterator[Json]:
        if self.left == 0:
            self.overdrawn = True
            raise invalid("This try has had all the requests that --max-requests allows.")
        self.left -= 1
        return self.backend(request)
