"""What stands between each try's server and the model."""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass

from mock_model.backend import Backend, Json, invalid, listing_of


class Shared:
    """A provider's client belongs to one event loop, and each try's server has its own. This joins them."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, name="gateway", daemon=True).start()

    async def listing(self) -> Json:
        asking = asyncio.run_coroutine_threadsafe(listing_of(self.backend), self.loop)
        return await asyncio.wrap_future(asking)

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
    """Any agent can go on for ever, so the limits are kept here and not left to it."""

    backend: Backend
    max_requests: int
    max_output: int | None  # tokens, in all of its replies together
    requests: int = 0
    output: int = 0
    overdrawn: str = ""  # the limit that it has tried to pass

    async def listing(self) -> Json:
        return await listing_of(self.backend)

    def __call__(self, request: Json) -> AsyncIterator[Json]:
        if self.requests == self.max_requests:
            self.overdrawn = f"{self.max_requests} requests"
        elif self.max_output and self.output >= self.max_output:
            self.overdrawn = f"{self.max_output} output tokens"
        if self.overdrawn:
            raise invalid(f"This try has had its {self.overdrawn}.")
        self.requests += 1
        if self.max_output:
            left = self.max_output - self.output
            request = {**request, "max_tokens": min(request["max_tokens"], left)}
        return self.counting(self.backend(request))

    async def counting(self, events: AsyncIterator[Json]) -> AsyncIterator[Json]:
        """A reply that the agent hangs up on is never counted by the server, so each piece counts as one."""
        before = self.output
        try:
            async for event in events:
                if event["type"] == "content_block_delta":
                    self.output += 1
                if event["type"] == "message_delta":
                    self.output = before + event["usage"]["output_tokens"]
                yield event
        finally:
            if isinstance(events, AsyncGenerator):
                await events.aclose()
