"""Watch the conversation's size before each request, and make room by the cheapest means.

Any rewrite costs the prompt cache and the signed thinking, so layers 2 to 4 act together, seldom.
"""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from itertools import count

from minicoder.compaction.prune import clear_old, drop_superseded, estimate
from minicoder.compaction.summary import summarised
from minicoder.events import Again, Events, Notice
from minicoder.history import History, without_thinking
from minicoder.messages import reminder
from minicoder.model import Model, ModelError, Request

DUE = 0.75  # of the window; the rest is for the reply, and for the error in our estimate


@dataclass
class Context:
    history: History
    window: int
    summariser: Model
    keep: Callable[[], str]  # words that must outlast every compaction

    def wrap(self, model: Model) -> Model:
        """The same model, but the history is made to fit first, and again if it proves not to."""

        async def stream(request: Request) -> Events:
            for notice in await self.make_room(request):
                yield notice
            for attempt in count():
                try:
                    async with aclosing(model(self.capped(request))) as events:
                        async for event in events:
                            yield event
                    return
                except ModelError as error:
                    yield await self.recover(error, attempt)

        return stream

    def capped(self, request: Request) -> Request:
        return replace(request, max_tokens=min(request.max_tokens, self.window // 8))

    async def make_room(self, request: Request) -> list[Notice]:
        specs = [tool.spec() for tool in request.tools]
        room = DUE * self.window - estimate([request.system, specs])
        if estimate(self.history.messages) <= room:
            return []
        return [Notice(await self.compact(room))]

    async def recover(self, error: ModelError, attempt: int) -> Again:
        if attempt > 0 or "prompt is too long" not in str(error):
            raise error
        return Again("summarised", await self.compact(room=0))

    async def compact(self, room: float) -> str:
        """The cheap layers are enough if they leave half of the room free."""
        messages = drop_superseded(without_thinking(self.history.messages))
        shorter, layer = clear_old(messages, room / 5), "clearing results"
        if estimate(shorter) > room / 2:
            record = messages if room else shorter  # with the old results, unless they overflowed
            shorter, layer = await summarised(self.summariser, record, self.window), "a summary"
        self.history.rewrite(shorter)
        if self.keep():
            self.history.add("user", [reminder(self.keep())])
        return f"Compacted to about {estimate(self.history.messages):,} tokens, by {layer}."
