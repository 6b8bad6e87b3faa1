"""The mock backend: all that a model does around its thinking. It knows neither HTTP nor what to say."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field, replace

from mock_model.backend import ApiError, Dropped, Json, Think, as_blocks, invalid
from mock_model.cache import Cache
from mock_model.dialects import DIALECTS, buffered, overflow, with_think_tags
from mock_model.models import OPENAI_CACHE_MINIMUM, check_model, model_named
from mock_model.prompt import digest, pieces
from mock_model.signatures import Place, check_thinking, sign
from mock_model.streaming import Part, block_events, broken_off, paced, part, size, within

DEFAULT_WINDOW = 200_000
RETRY_AFTER = 0.02
THOUGHT = "Let me work out the next step from the conversation so far."
LONG_THOUGHT = " ".join([THOUGHT] * 100)  # about 1,500 tokens
ERRORS = {
    "429": (429, "rate_limit_error", "This request would exceed your rate limit.", RETRY_AFTER),
    "529": (529, "overloaded_error", "Overloaded", RETRY_AFTER),
    "500": (500, "api_error", "Internal server error", None),
}
BREAKS = ("overloaded-midstream", "cut", "close")
FAULTS = (*ERRORS, *BREAKS, "limit", "refusal")


def brain_think(request: Json) -> list[Json]:
    from mock_model.brain import think  # a scripted test need not load the rules

    return think(request)


@dataclass
class Mock:
    """A Backend. Any field may be changed between requests."""

    think: Think = brain_think
    window: int = DEFAULT_WINDOW
    pace: float = 0.0  # output tokens a second; 0 for as fast as possible
    faults: list[str | None] = field(default_factory=list)  # each request takes the first
    reasoning_content: bool = False  # on Chat Completions, send reasoning and demand it back
    cache: Cache = field(default_factory=Cache, repr=False)
    dialects: Collection[str] = ()
    loaded: bool = field(default=False, repr=False)  # a local server loads its model at the first request

    async def __call__(self, request: Json) -> AsyncIterator[Json]:
        self.loaded = True
        check_dialects(self.dialects)
        fault = self.next_fault()
        place, usage = self.admit(request)
        room = self.window - sum(usage.values())
        if "silent-cut" in self.dialects:
            room = self.window  # it forgets the start to make room
        parts, ending = self.compose(request, place, room, fault)
        message = {"id": f"msg_{place.prefix}", "type": "message", "role": "assistant", "content": []}
        unfinished = {"model": request["model"], "stop_reason": None, "stop_sequence": None}
        start = {**message, **unfinished, "usage": {**usage, "output_tokens": 1}}
        yield {"type": "message_start", "message": start}

        events = list(block_events(parts))
        if fault in BREAKS:
            events = list(block_events(broken_off(parts)))[:-1]  # the last block is never closed
        if "buffered-calls" in self.dialects:
            events = list(buffered(events, request))
        async for event in paced(events, self.pace):
            yield event
        if fault == "overloaded-midstream":
            raise ApiError(*ERRORS["529"])
        if fault == "cut":
            raise Dropped
        if fault != "close":
            delta = {"stop_sequence": None, **ending}
            yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": max(1, size(parts))}}
            yield {"type": "message_stop"}

    def next_fault(self) -> str | None:
        fault = self.faults.pop(0) if self.faults else None
        check_fault(fault)
        if fault in ERRORS:
            raise ApiError(*ERRORS[fault])
        return fault

    def admit(self, request: Json) -> tuple[Place, Json]:
        """Refuse what the model would refuse. Give the reply's place in the conversation, and the usage."""
        origin, model, run = request.get("origin"), model_named(request["model"]), pieces(request)
        if origin is None:
            check_model(request, model)
        unsigned = "unsigned-thinking" in self.dialects
        if origin == "chat" or unsigned:
            if (self.reasoning_content or unsigned) and request.get("tools"):
                check_reasoning_replayed(request)
            place = Place("", digest(*(piece.digest for piece in run)))  # there are no signatures
        else:
            place = check_thinking(request, run, bound=origin is None and model.strict)
        tokens = sum(piece.tokens for piece in run)
        if tokens > self.window and "silent-cut" in self.dialects:
            return place, {"input_tokens": self.window}
        if tokens > self.window:
            raise overflow(self.dialects, tokens, self.window)
        return place, self.cache.use(request, run, OPENAI_CACHE_MINIMUM if origin else model.cache_minimum)

    def compose(self, request: Json, place: Place, room: int, fault: str | None) -> tuple[list[Part], Json]:
        """The reply, and how it ends."""
        if fault == "refusal":
            details = {"type": "refusal", "category": None, "explanation": "The mock was told to refuse."}
            return [], {"stop_reason": "refusal", "stop_details": details}
        said = with_ids(self.think(as_seen(request)), place, "call" if "origin" in request else "toolu")
        if "think-tags" in self.dialects:
            blocks = with_think_tags(said, THOUGHT)
        else:
            blocks = self.thought(request, place) + said
        whole, ending = until_stop([part(block) for block in blocks], request.get("stop_sequences") or [])
        parts = within(whole, min(request["max_tokens"], room))
        if parts != whole:
            full = room < request["max_tokens"]
            ending = {"stop_reason": "model_context_window_exceeded" if full else "max_tokens"}
        elif fault == "limit":
            parts, ending = broken_off(parts), {"stop_reason": "max_tokens"}
        # Signed last, because a signature covers the text as it was cut.
        return [replace(p, signature=sign(place, p.text)) if p.signature else p for p in parts], ending

    def thought(self, request: Json, place: Place) -> list[Json]:
        asked = request.get("thinking") or {"type": "disabled"}
        thinks_on_chat = self.reasoning_content or "typed-parts" in self.dialects
        if "long-thinking" in self.dialects or (thinks_on_chat and request.get("origin") == "chat"):
            asked = {"type": "adaptive", "display": "summarized"}
        if asked["type"] == "disabled":
            return []
        text = THOUGHT if asked.get("display") == "summarized" else ""
        if "long-thinking" in self.dialects:
            text = LONG_THOUGHT
        signature = "" if "unsigned-thinking" in self.dialects else sign(place, text)
        return [{"type": "thinking", "thinking": text, "signature": signature}]


def check_dialects(names: Collection[str]) -> None:
    for name in names:
        if name not in DIALECTS:
            raise invalid(f"Unknown dialect {name!r}. Choose from: {', '.join(DIALECTS)}.")


def check_fault(fault: object) -> None:
    if fault is not None and fault not in FAULTS:
        raise invalid(f"Unknown fault {fault!r}. Choose from: {', '.join(FAULTS)}.")


def check_reasoning_replayed(request: Json) -> None:
    for message in request["messages"]:
        kinds = [block["type"] for block in as_blocks(message["content"])]
        if message["role"] == "assistant" and "thinking" not in kinds:
            raise invalid(
                "The `reasoning_content` of every assistant message must be passed back to the API."
            )


def as_seen(request: Json) -> Json:
    """The request for `think`: system and tools always there, and only tools that it may call."""
    choice = request.get("tool_choice") or {"type": "auto"}
    tools = [
        tool for tool in request.get("tools") or [] if "input_schema" in tool and choice["type"] != "none"
    ]
    if choice["type"] == "tool":
        tools = [tool for tool in tools if tool["name"] == choice["name"]]
    return {**request, "system": request.get("system") or "", "tools": tools}


def with_ids(blocks: list[Json], place: Place, kind: str) -> list[Json]:
    """Ids come from all that was said before, so they repeat between runs but never within one."""
    return [
        {"id": f"{kind}_{digest(place.prefix, str(i))}", **block} if block["type"] == "tool_use" else block
        for i, block in enumerate(blocks)
    ]


def until_stop(parts: list[Part], sequences: list[str]) -> tuple[list[Part], Json]:
    for i, each in enumerate(parts):
        found = [sequence for sequence in sequences if sequence and sequence in each.text]
        if found and each.opening["type"] == "text":
            first = min(found, key=each.text.index)
            kept = [*parts[:i], replace(each, text=each.text.partition(first)[0])]
            return kept, {"stop_reason": "stop_sequence", "stop_sequence": first}
    calls = any(each.opening["type"] == "tool_use" for each in parts)
    return parts, {"stop_reason": "tool_use" if calls else "end_turn"}
