"""Watch the conversation's size before every request, and make room when it is due.

Any rewrite costs the prompt cache and the signed thinking, so layers 2 to 4 act together, and seldom.
"""

import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from minicoder.events import Again, Event, Events, Notice, Reply
from minicoder.full.common.model_errors import is_overflow
from minicoder.full.compaction.prune import BYTES_PER_TOKEN, STILL_TRUE, Batch, estimate, prune
from minicoder.full.compaction.summary import add_summary
from minicoder.history import History
from minicoder.messages import Message, reminder
from minicoder.model import Model, ModelError, Request

DUE = 0.9  # of the usable window
MAX_REPLY_RESERVE = 32_000
MIN_SAVING = 0.05  # of the history; less is not worth the cache
PAUSE_REQUESTS = 10  # after a batch that did not help, before the next try


async def nothing(*_: str) -> str:
    return ""


@dataclass
class Context:
    history: History
    window: int
    summariser: Model
    keep: Callable[[], str] = lambda: ""  # what must outlive any batch
    before: Callable[[str, str], Awaitable[object]] = nothing  # told the trigger and focus of a summary
    after: Callable[[], Awaitable[str]] = nothing  # what to tell the model once there is one
    request: Request = field(default_factory=lambda: Request("", (), []))  # the latest
    counted: tuple[int, Message, int] | None = None  # this many messages, ending in this one, had this size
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
        if self.counted:
            count, last, tokens = self.counted
            if count <= len(messages) and messages[count - 1] is last:  # else the history was rewritten
                return tokens + estimate(messages[count:])
        return self.overhead() + estimate(messages)

    def plan(self, trigger: str = "auto") -> Batch:
        """What layers 2 and 3 would leave. Nothing changes until it is committed."""
        room = self.limit() - self.overhead()
        if trigger == "auto":  # the history has proved too long, whatever our estimate of it says
            room = min(room, estimate(self.history.messages))
        return prune(self.history.messages, self.request.tools, room)

    def commit(self, batch: Batch, news: str = "") -> str:
        """Rewrite the history, and say what that saved."""
        if kept := f"{self.keep()}\n\n{news}".strip():
            batch.messages.append({"role": "user", "content": [reminder(f"{STILL_TRUE}\n{kept}")]})
        self.history.rewrite(batch.messages)
        savings = [f"{tokens:,} from {layer}" for layer, tokens in batch.saved.items() if tokens > 0]
        return f"Compacted to about {self.size():,} tokens. Saved {', '.join(savings)}."

    def collapse(self) -> str:
        """Layers 2 and 3, unless they would save next to nothing."""
        batch = self.plan()
        worth_it = sum(batch.saved.values()) > MIN_SAVING * estimate(self.history.messages)
        return self.commit(batch) if worth_it else ""

    async def summarise(self, trigger: str = "auto", focus: str = "") -> str:
        """Layers 2, 3 and 4. If there is no good summary, this raises ModelError and changes nothing."""
        await self.before(trigger, focus)
        batch = self.plan(trigger)
        await add_summary(batch, self.summariser, self.window, focus)
        return self.commit(batch, await self.after())

    async def compact(self, focus: str = "", trigger: str = "manual") -> Events:
        """Summarise now, and tell the user how that went."""
        try:
            yield Notice(await self.summarise(trigger, focus))
        except ModelError as error:
            yield Notice(f"No summary was made. {error}")

    async def make_room(self) -> list[Event]:
        """If a batch is due, run one. The cheap layers are enough if they leave half the room free."""
        self.pause -= 1
        if self.pause > 0 or self.size() < self.limit():
            return []
        batch, notices = self.plan(), []
        if estimate(batch.messages) > batch.room / 2:
            notices = [notice async for notice in self.compact(trigger="auto")]
        if self.size() >= self.limit() and (report := self.collapse()):
            notices.append(Notice(report))
        if self.size() >= self.limit():
            self.pause = PAUSE_REQUESTS
        return notices

    async def recover(self, overflow: ModelError, tried: str) -> Again:
        """The provider found the request too long: collapse, the next time summarise, and then give up."""
        if not tried and (report := self.collapse()):
            return Again("collapsed", report)
        if tried == "summarised":
            raise overflow
        try:
            return Again("summarised", await self.summarise())
        except ModelError as error:
            raise ModelError(f"{overflow}\nNo summary was made. {error}", overflow.status) from error


def compacting(model: Model, context: Context) -> Model:
    """The same model, but the history is made to fit first, and again if the provider says it does not."""

    async def send(request: Request) -> Events:
        size = context.size()
        left = max((context.window - size) * 3 // 4, context.reserve() // 2)  # the size is partly a guess
        async with aclosing(model(replace(request, max_tokens=min(request.max_tokens, left)))) as events:
            async for event in events:
                if isinstance(event, Reply) and request.messages:
                    tokens = (event.usage.total - event.usage.output) or size  # some servers report nothing
                    context.counted = (len(request.messages), request.messages[-1], tokens)
                yield event

    async def stream(request: Request) -> Events:
        context.request, tried = request, ""
        for notice in await context.make_room():
            yield notice
        while True:
            try:
                async with aclosing(send(request)) as events:
                    async for event in events:
                        yield event
                return
            except ModelError as error:
                if not is_overflow(error):
                    raise
                again = await context.recover(error, tried)
                tried = again.reason
                yield again

    return stream
