"""The book's Context, going by the provider's own token counts, and with a way back from each failure."""

import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from minicoder.compaction.context import Context
from minicoder.compaction.prune import BYTES_PER_TOKEN
from minicoder.events import Again, Events, Notice, Reply
from minicoder.full.common.model_errors import is_overflow
from minicoder.full.compaction.prune import STILL_TRUE, Batch, estimate, prune
from minicoder.full.compaction.summary import add_summary
from minicoder.messages import Message, reminder
from minicoder.model import Model, ModelError, Request

DUE = 0.9  # of the usable window
MAX_REPLY_RESERVE = 32_000
MIN_SAVING = 0.05  # of the history; less is not worth the cache
PAUSE_REQUESTS = 10  # after a batch that did not help, before the next try


async def nothing(*_: str) -> str:
    return ""


@dataclass(frozen=True)
class Count:
    """The provider's count for a request of so many messages, which ended in this one."""

    messages: int
    last: Message
    tokens: int

    def still_holds(self, messages: list[Message]) -> bool:
        return self.messages <= len(messages) and messages[self.messages - 1] is self.last


@dataclass
class CountedContext(Context):
    before: Callable[[str, str], Awaitable[object]] = nothing  # told the trigger and focus of a summary
    after: Callable[[], Awaitable[str]] = nothing  # what to tell the model once there is one
    ask_window: Callable[[], Awaitable[int]] | None = None  # the server may say, or show, what it is
    request: Request = field(default_factory=lambda: Request("", (), []))  # the latest
    count: Count | None = None
    pause: int = 0
    summarised: bool = False  # to recover from this request's overflow

    def wrap(self, model: Model) -> Model:
        async def counting(request: Request) -> Events:
            estimated = self.size()
            async with aclosing(model(request)) as events:
                async for event in events:
                    if isinstance(event, Reply) and request.messages:
                        reported = event.usage.total - event.usage.output  # some servers report nothing
                        self.count = Count(len(request.messages), request.messages[-1], reported or estimated)
                    yield event

        return super().wrap(counting)

    def capped(self, request: Request) -> Request:
        free = (self.window - self.size()) * 3 // 4  # the size is partly a guess
        room = max(free, self.reserve() // 2)
        return replace(request, max_tokens=min(request.max_tokens, room))

    async def make_room(self, request: Request) -> list[Notice]:
        """If a batch is due, run one. The cheap layers are enough if they leave half the room free."""
        self.request = request
        if self.ask_window:
            self.window = await self.ask_window()
        self.summarised = False
        self.pause -= 1
        if self.pause > 0 or self.size() < self.limit():
            return []
        notices = []
        batch = self.plan()
        if estimate(batch.messages) > batch.room / 2:
            notices.append(await self.try_summary("auto"))
        if self.size() >= self.limit():
            report = self.collapse()
            if report:
                notices.append(Notice(report))
        if self.size() >= self.limit():
            self.pause = PAUSE_REQUESTS
        return notices

    async def recover(self, error: ModelError, attempt: int) -> Again:
        """The provider found the request too long: collapse, the next time summarise, and then give up."""
        if not is_overflow(error) or self.summarised:
            raise error
        if attempt == 0:
            report = self.collapse()
            if report:
                return Again("collapsed", report)
        self.summarised = True
        try:
            return Again("summarised", await self.summarise("auto"))
        except ModelError as failure:
            raise ModelError(f"{error}\nNo summary was made. {failure}", error.status) from failure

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
        if self.count and self.count.still_holds(messages):
            return self.count.tokens + estimate(messages[self.count.messages :])
        return self.overhead() + estimate(messages)

    def plan(self, trigger: str = "auto") -> Batch:
        """What layers 2 and 3 would leave. Nothing changes until it is committed."""
        room = self.limit() - self.overhead()
        if trigger == "auto":  # the history has proved too long, whatever our estimate of it says
            room = min(room, estimate(self.history.messages))
        return prune(self.history.messages, self.request.tools, room)

    def commit(self, batch: Batch, from_hooks: str = "") -> str:
        """Rewrite the history, and say what that saved."""
        kept = f"{self.keep()}\n\n{from_hooks}".strip()
        if kept:
            batch.messages.append({"role": "user", "content": [reminder(f"{STILL_TRUE}\n{kept}")]})
        self.history.rewrite(batch.messages)
        savings = [f"{tokens:,} from {layer}" for layer, tokens in batch.saved.items() if tokens > 0]
        return f"Compacted to about {self.size():,} tokens. Saved {', '.join(savings)}."

    def collapse(self) -> str:
        """Layers 2 and 3, unless they would save next to nothing."""
        batch = self.plan()
        if sum(batch.saved.values()) <= MIN_SAVING * estimate(self.history.messages):
            return ""
        return self.commit(batch)

    async def summarise(self, trigger: str, focus: str = "") -> str:
        """Layers 2, 3 and 4. If there is no good summary, this raises ModelError and changes nothing."""
        await self.before(trigger, focus)
        batch = self.plan(trigger)
        await add_summary(batch, self.summariser, self.window, focus)
        return self.commit(batch, await self.after())

    async def try_summary(self, trigger: str, focus: str = "") -> Notice:
        try:
            return Notice(await self.summarise(trigger, focus))
        except ModelError as error:
            return Notice(f"No summary was made. {error}")

    async def on_request(self, focus: str = "") -> Events:
        """What /compact does."""
        yield await self.try_summary("manual", focus)
