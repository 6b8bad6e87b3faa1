"""Watch the conversation's size before each request, and make room by the cheapest means.

Any rewrite costs the prompt cache and the signed thinking, so layers 2 to 4 act together, seldom.
"""

from contextlib import aclosing
from dataclasses import dataclass, replace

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
    rules: list[str]  # those that came with results, and must outlast them

    def wrap(self, model: Model) -> Model:
        """The same model, but the history is made to fit first, and again if it proves not to."""

        async def stream(request: Request) -> Events:
            room = DUE * self.window - estimate([request.system, [t.spec() for t in request.tools]])
            if estimate(self.history.messages) > room:
                yield Notice(await self.compact(room))
            request = replace(request, max_tokens=min(request.max_tokens, self.window // 8))
            for last_try in (False, True):
                try:
                    async with aclosing(model(request)) as events:
                        async for event in events:
                            yield event
                    return
                except ModelError as error:
                    if last_try or "prompt is too long" not in str(error):
                        raise
                    yield Again("summarised", await self.compact(room=0))

        return stream

    async def compact(self, room: float) -> str:
        """The cheap layers are enough if they leave half of the room free."""
        before = estimate(self.history.messages)
        messages = drop_superseded(without_thinking(self.history.messages))
        messages = clear_old(messages, room / 5)
        layer = "clearing results"
        if estimate(messages) > room / 2:
            messages = await summarised(self.summariser, messages, self.window)
            layer = "a summary"
        self.history.rewrite(messages)
        if self.rules:
            self.history.add("user", [reminder("\n\n".join(self.rules))])
        after = estimate(self.history.messages)
        return f"Compacted from about {before:,} tokens to {after:,}, by {layer}."
