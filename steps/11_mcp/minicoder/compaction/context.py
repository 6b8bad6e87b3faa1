"""Watch the conversation's size before every request, and make room when it is due.

Any rewrite costs the prompt cache and the signed thinking, so layers 2 to 4 act together, and seldom.
"""

import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from minicoder.compaction.prune import BYTES_PER_TOKEN, clear_old, drop_superseded, estimate
from minicoder.compaction.summary import choose_cut, lost_request, pieces, summarise
from minicoder.events import Again, Events, Notice, Reply
from minicoder.history import History, without_thinking
from minicoder.messages import Message, reminder, text_of
from minicoder.model import Model, ModelError, Request

DUE = 0.9  # of the usable window
MAX_REPLY_RESERVE = 32_000
PAUSE_REQUESTS = 10  # after a batch that did not help, before the next try
STILL_TRUE = "The conversation was compacted. All of this still holds:"


async def nothing(*_: str) -> str:
    return ""


@dataclass
class Context:
    history: History
    window: int
    summariser: Model
    keep: Callable[[], str] = str  # what must outlive any batch
    before: Callable[[str, str], Awaitable[object]] = nothing  # told the trigger and focus of a summary
    after: Callable[[], Awaitable[str]] = nothing  # what to tell the model once there is one
    request: Request = field(default_factory=lambda: Request("", (), []))  # the latest
    known: tuple[int, Message, int] | None = None  # this many messages, ending in this one, had this size
    pause: int = 0

    def reserve(self) -> int:
        return min(MAX_REPLY_RESERVE, self.window // 8)

    def limit(self) -> float:
        return DUE * (self.window - self.reserve())

    def overhead(self) -> int:
        tools = json.dumps([tool.spec() for tool in self.request.tools])
        return int((len(self.request.system.encode()) + len(tools)) / BYTES_PER_TOKEN)

    def size(self) -> int:
        """Tokens: the provider's last count, plus an estimate of what has been added since."""
        messages = self.history.messages
        if self.known:
            count, last, tokens = self.known
            if count <= len(messages) and messages[count - 1] is last:  # else the history was rewritten
                return tokens + estimate(messages[count:])
        return self.overhead() + estimate(messages)

    def note(self, tokens: int) -> None:
        messages = self.history.messages
        self.known = (len(messages), messages[-1], tokens) if messages else None

    async def compact(self, focus: str = "", trigger: str = "manual") -> Events:
        """One batch. "manual" and "overflow" always summarise, "collapse" never, and "auto" if it must."""
        size, overhead, whole = self.size(), self.overhead(), estimate(self.history.messages)
        scale = size / (overhead + whole) if whole else 1  # from our estimates to the provider's tokens
        limit = (
            self.limit() if trigger == "manual" else min(self.limit(), size)
        )  # overflow: less than we knew
        room = limit / scale - overhead
        fresh = drop_superseded(pieces(without_stale(self.history.messages)), self.request.tools)
        layers = {"superseded results": fresh}
        layers["old results"] = messages = clear_old(fresh, self.request.tools, room / 5)
        kept = self.keep()
        if trigger in ("manual", "overflow") or (trigger == "auto" and estimate(messages) > room / 2):
            await self.before("manual" if trigger == "manual" else "auto", focus)
            try:
                layers["summary"] = messages = await self.summarised(fresh, messages, room / 3, focus)
                kept = f"{kept}\n\n{await self.after()}".strip()
            except ModelError as error:
                self.pause = PAUSE_REQUESTS
                yield Notice(f"No summary was made. {error}")
                if trigger != "auto":
                    return
        if kept:
            messages = [*messages, {"role": "user", "content": [reminder(f"{STILL_TRUE}\n{kept}")]}]
        if "summary" not in layers and estimate(messages) > 0.95 * whole:
            return  # not worth the cache
        self.history.rewrite(messages)
        self.note(round(scale * (overhead + estimate(messages))))
        for name, result in layers.items():
            before, size = size, round(scale * (overhead + estimate(result)))
            yield Notice(f"Compacted {name}: {before:,} -> {size:,} tokens.")

    async def summarised(
        self, full: list[Message], cleared: list[Message], room: float, focus: str
    ) -> list[Message]:
        """The summariser reads the results that layer 3 has just cleared: this is their last chance."""
        cut = choose_cut(cleared, room)
        request = lost_request(cleared, cut, room)
        if all(block in request for message in cleared[:cut] for block in message["content"]):
            raise ModelError("There is nothing to summarise yet.")
        summary = await summarise(self.summariser, full[:cut], self.window, focus)
        covers = " It covers the work already done on the request that follows." * bool(request)
        opening = reminder(f"This replaces the earlier messages.{covers}\n<summary>\n{summary}\n</summary>")
        messages: list[Message] = [{"role": "user", "content": [opening, *request]}, *cleared[cut:]]
        if estimate(messages) >= estimate(full):
            raise ModelError("It would be no shorter than what it replaces.")
        return messages


def without_stale(messages: list[Message]) -> list[Message]:
    """No thinking, whose signatures a rewrite would break, and no copy of what the last batch kept."""
    start = f"<system-reminder>\n{STILL_TRUE}"
    return [
        {**message, "content": [b for b in message["content"] if not text_of([b]).startswith(start)]}
        for message in without_thinking(messages)
    ]


def compacting(model: Model, context: Context) -> Model:
    """The same model, but the history is made to fit first, and again if the provider says it does not."""

    async def send(request: Request) -> Events:
        size = context.size()
        left = max((context.window - size) * 3 // 4, context.reserve() // 2)  # the size is partly a guess
        async with aclosing(model(replace(request, max_tokens=min(request.max_tokens, left)))) as events:
            async for event in events:
                if isinstance(event, Reply):
                    context.note(
                        event.usage.total - event.usage.output or size
                    )  # some servers report nothing
                yield event

    async def stream(request: Request) -> Events:
        context.request, context.pause = request, max(0, context.pause - 1)
        if not context.pause and context.size() >= context.limit():
            for notice in [notice async for notice in context.compact(trigger="auto")]:
                yield notice
            if context.size() >= context.limit():
                context.pause = PAUSE_REQUESTS
        remedies = iter([("collapse", "collapsed"), ("overflow", "summarised")])
        while True:
            try:
                async with aclosing(send(request)) as events:
                    async for event in events:
                        yield event
                return
            except ModelError as error:
                if not error.overflow:
                    raise
                size = context.size()
                for trigger, reason in remedies:
                    for notice in [notice async for notice in context.compact(trigger=trigger)]:
                        yield notice
                    if context.size() != size:
                        yield Again(reason, f"The request was too long; it is now {context.size():,} tokens.")
                        break
                else:
                    raise

    return stream
