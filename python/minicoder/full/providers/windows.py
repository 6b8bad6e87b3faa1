"""The context window of a model that we do not know by name: what its server says, and what it does."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from pydantic_core import to_json

from minicoder.events import Events, Notice, Reply
from minicoder.full.providers.choose import Endpoint, is_familiar
from minicoder.full.providers.model_size import parameters_in_name, parameters_of_entry
from minicoder.full.providers.price_list import look_up
from minicoder.messages import Block, Json, text_of
from minicoder.model import Model, ModelError, Request

MAX_SECONDS = 3  # for the server's answer; the user's prompt is waiting
MAX_ASKS = 2  # a local server knows only once the first request has made it load the model
SIZE_FIELDS = ("max_input_tokens", "max_model_len", "context_length", "context_window")
NAME_FIELDS = ("id", "name", "model", "key")

SMALLEST_WINDOW = 1000  # a count below this is no window; some servers make their counts up
MIN_GROWTH_BYTES = 100
MAX_BYTES_PER_TOKEN = 6  # real text has about four
NEAR_PEAK = 0.8  # a server that drops whole messages stays a little under its window
ADVICE = "Raise the context length on the server, and start again."

Fetch = Callable[[str], Awaitable[Any]]  # the JSON at an address


@dataclass(frozen=True)
class Measure:
    size: int  # of a request, in bytes
    tokens: int  # the server's count for it
    peak: int  # its highest count in that conversation


class Window:
    """Of one model on one server."""

    def __init__(self, endpoint: Endpoint, model: str, fetch: Fetch) -> None:
        self.endpoint = endpoint
        self.model = model
        self.fetch = fetch
        self.asks = 0
        self.reported: int | None = None
        self.parameters = parameters_in_name(model)  # the same listings may give the true count
        self.cut: Measure | None = None  # the request that showed that the server cuts prompts
        self.latest: dict[int, Measure] = {}  # for each conversation

    @property
    def tokens(self) -> int | None:
        return self.cut.peak if self.cut else self.reported

    async def ask(self) -> int | None:
        if self.tokens is None and self.asks < MAX_ASKS and not is_familiar(self.model):
            entries = await asyncio.gather(*(self.entry_at(url) for url in self.addresses()))
            self.asks += 1
            sizes = []
            for entry in entries:
                self.parameters = parameters_of_entry(entry) or self.parameters
                size = size_of_entry(entry)
                if size:
                    sizes.append(size)
            if sizes:
                self.reported = min(sizes)
            else:  # DeepSeek, for one, does not say
                listing = await asyncio.to_thread(look_up, self.endpoint.base_url, self.model)
                self.reported = listing.window
        return self.tokens

    async def listing(self) -> Json:
        """What a gateway should say of the model, in words that `ask` understands."""
        return {"max_input_tokens": await self.ask(), "meta": {"n_params": self.parameters}}

    def addresses(self) -> list[str]:
        base = self.endpoint.base_url
        if self.endpoint.protocol == "messages":
            base += "/v1"
        urls = [f"{base}/models"]
        if self.endpoint.protocol == "messages":
            urls.append(f"{base}/models/{quote(self.model, safe='')}")
        if urlsplit(base).path == "/v1":  # Ollama and LM Studio answer beside it
            root = base.removesuffix("/v1")
            urls += [f"{root}/api/ps", f"{root}/api/tags", f"{root}/api/v1/models"]
        return urls

    async def entry_at(self, url: str) -> Json:
        with suppress(Exception):  # most servers have only one of these addresses, and a guess will do
            async with asyncio.timeout(MAX_SECONDS):
                return entry_in(await self.fetch(url), self.model)
        return {}

    def watching(self, model: Model) -> Model:
        """The same model, but a server that cuts prompts silently is found out, and then spared them."""

        async def stream(request: Request) -> Events:
            size = size_of(request)
            if self.cut and size >= self.cut.size:
                problem = f"prompt is too long: the server would cut it to {self.cut.peak:,} tokens."
                raise ModelError(f"{problem} {ADVICE}", 400)
            async with aclosing(model(request)) as events:
                async for event in events:
                    if isinstance(event, Reply) and request.tools and self.finds_cut(request, size, event):
                        yield Notice(
                            f"The server cuts prompts to about {self.tokens:,} tokens without saying so, "
                            f"and that is now taken as the window. {ADVICE}"
                        )
                    yield event

        return stream

    def finds_cut(self, request: Request, size: int, reply: Reply) -> bool:
        conversation = hash((request.system, text_of(request.messages[0]["content"])))
        tokens = reply.usage.total - reply.usage.output
        before = self.latest.get(conversation)
        if before is None or size < before.size:  # it is new, or it was compacted
            self.latest[conversation] = Measure(size, tokens, peak=tokens)
            return False
        now = Measure(size, tokens, peak=max(tokens, before.peak))
        self.latest[conversation] = now
        if not is_flat(before, now):
            return False
        self.cut = now
        return True


def is_flat(before: Measure, now: Measure) -> bool:
    """Did the prompt grow, and the count not? It may fall for a good reason: old thinking is dropped."""
    if now.tokens < SMALLEST_WINDOW or now.size < before.size + MIN_GROWTH_BYTES:
        return False
    if now.tokens == before.tokens:
        return True
    stays_near_peak = NEAR_PEAK * before.peak <= now.tokens <= before.peak
    return stays_near_peak and now.size > MAX_BYTES_PER_TOKEN * now.tokens


def size_of(request: Request) -> int:
    """Bytes that any server must count. Thinking and images are counted in too many ways."""
    size = len(request.system) + len(to_json([tool.spec() for tool in request.tools]))
    for message in request.messages:
        for block in message["content"]:
            size += block_size(block)
    return size


def block_size(block: Block) -> int:
    match block["type"]:
        case "text":
            return len(block["text"])
        case "tool_use":
            return len(to_json(block["input"]))
        case "tool_result":
            return len(text_of(block["content"]))
    return 0


def entry_in(answer: Any, model: str) -> Json:
    """From a list of models, or from one model's own entry."""
    entries: list[Json] = answer.get("data") or answer.get("models") or [answer]
    for entry in entries:
        names = [entry.get(field) for field in NAME_FIELDS]
        if model in names or f"{model}:latest" in names:
            return entry
    match entries:
        case [{"meta": {"n_ctx": int()}} as only]:  # llama.cpp runs one model, under any name
            return only
    return {}


def size_of_entry(entry: Any) -> int | None:
    match entry:
        case {"meta": {"n_ctx": int(size)}}:
            return size
        case {"loaded_instances": [{"config": {"context_length": int(size)}}, *_]}:
            return size
    for field in SIZE_FIELDS:
        if isinstance(entry.get(field), int) and entry[field] > 0:
            return int(entry[field])
    return None
