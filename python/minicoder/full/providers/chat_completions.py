"""Chat Completions, streamed. Most servers speak it, each in a dialect of its own."""

import re
from collections.abc import AsyncIterable, Iterator
from itertools import groupby

import openai

from minicoder.events import Counted, Event, Events, Reply, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.constrained import Constrained
from minicoder.full.providers import openai_common as common
from minicoder.full.providers.chat_calls import Calls
from minicoder.full.providers.choose import OPENAI_NAME, is_claude
from minicoder.full.providers.concessions import Concession, conceding, dropping
from minicoder.messages import Block, Json, text, text_of
from minicoder.model import CACHE, Model, ModelError, Request

PROTOCOL = "chat"
TOOLS_NEED_NO_REASONING = re.compile(r"gpt-(5\.[4-9]|6-(sol|luna))")
CAP_REFUSED = r"max_(completion_)?tokens|in the completion|output tokens"
FAILED = ("", "error", "insufficient_system_resource")  # an early close gives no reason, and no error
STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


def chat_model(name: str, api: openai.AsyncOpenAI, effort: str | None = None) -> Model:
    def send(fields: Json) -> Events:
        taken: set[str] = set()
        for message in fields["messages"]:
            taken.update(call["id"] for call in message.get("tool_calls", ()))

        def read(raw: AsyncIterable[Json]) -> Events:
            return accumulate(raw, name, Calls(taken))

        return common.exchange(api, "/chat/completions", fields, read)

    concessions = [
        Concession("reasoning_content", with_reasoning_everywhere),
        Concession("stream_options", dropping("stream_options")),
        Concession("cache_control", without_cache_marks),
        # vLLM: the prompt and the cap together must fit the window
        Concession(CAP_REFUSED, dropping(cap_field(name)), lasts=False),
    ]
    post = conceding(send, concessions)
    return lambda request: post(body(name, request, effort))


def cap_field(name: str) -> str:
    """OpenAI's reasoning models refuse the old name, and Ollama ignores the new one."""
    return "max_completion_tokens" if OPENAI_NAME.match(name) else "max_tokens"


def with_reasoning_everywhere(fields: Json) -> Json:
    """DeepSeek wants it on every assistant message, even if empty."""
    messages = []
    for message in fields["messages"]:
        if message["role"] == "assistant":
            message = {"reasoning_content": "", **message}
        messages.append(message)
    return {**fields, "messages": messages}


def with_cache_mark(message: Json) -> Json:
    parts = message["content"]
    if isinstance(parts, str):
        parts = [{"type": "text", "text": parts}]
    return {**message, "content": [*parts[:-1], {**parts[-1], "cache_control": CACHE}]}


def without_cache_marks(fields: Json) -> Json:
    messages = []
    for message in fields["messages"]:
        if isinstance(message["content"], list):
            parts = [dropping("cache_control")(part) for part in message["content"]]
            message = {**message, "content": parts}
        messages.append(message)
    return {**fields, "messages": messages}


def body(name: str, request: Request, effort: str | None = None) -> Json:
    messages: list[Json] = []
    if request.system:
        messages.append({"role": "system", "content": request.system})
    for message in request.messages:
        if message["role"] == "assistant":
            messages.append(assistant_message(message["content"]))
        else:
            messages += user_messages(message["content"])
    if is_claude(name):  # behind a router too, it caches only up to a mark
        for index in (0, -1):  # for other conversations, and for the next request in this one
            messages[index] = with_cache_mark(messages[index])
    fields = {"model": name, "messages": messages, "stream": True, "stream_options": {"include_usage": True}}
    fields[cap_field(name)] = request.max_tokens
    if effort:
        fields["reasoning_effort"] = effort
    if isinstance(request, Constrained):
        shape = {"name": "reply", "schema": request.schema}
        fields["response_format"] = {"type": "json_schema", "json_schema": shape}
    if request.tools:
        fields["tools"] = [{"type": "function", "function": common.function(tool)} for tool in request.tools]
        if TOOLS_NEED_NO_REASONING.match(name):
            fields["reasoning_effort"] = "none"
    return fields


def user_messages(content: list[Block]) -> Iterator[Json]:
    said: list[Block] = []
    for block in content:
        if block["type"] == "tool_result":
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": common.result_text(block)}
            images = common.images_of(block)
            if images:  # a tool message holds only text
                said += [text(f"From the result of {block['tool_use_id']}:"), *images]
        elif block["type"] in ("text", "image"):
            said.append(block)
    if any(block["type"] == "image" for block in said):
        yield {"role": "user", "content": [content_part(block) for block in said]}
    elif said:
        yield {"role": "user", "content": text_of(said)}  # not every server takes a list


def content_part(block: Block) -> Json:
    if block["type"] == "image":
        return {"type": "image_url", "image_url": {"url": common.image_url(block)}}
    return {"type": "text", "text": block["text"]}


def assistant_message(content: list[Block]) -> Json:
    message: Json = {"role": "assistant", "content": text_of(content)}
    extras: Json = {}
    for block in content:
        kept = common.carried(PROTOCOL, block)
        if kept:
            message.update(kept["message"])
            if kept["field"]:
                message[kept["field"]] = block["thinking"]
            extras.update(kept["calls"])
        elif block["type"] == "tool_use":
            call = {"id": block["id"], "type": "function", "function": common.invocation(block)}
            if block["id"] in extras:
                call["extra_content"] = extras[block["id"]]
            message.setdefault("tool_calls", []).append(call)
    return message


async def accumulate(raw: AsyncIterable[Json], name: str, calls: Calls) -> Events:
    completion = Completion(calls)
    used = Usage()
    finish_reason = ""
    async for chunk in raw:
        if chunk.get("usage"):
            used = common.usage(chunk["usage"], "prompt", "completion")
            yield Counted(used, name)
        if chunk.get("choices"):
            choice = chunk["choices"][0]
            finish_reason = choice.get("finish_reason") or finish_reason
            for event in completion.add(choice.get("delta") or {}):
                yield event
    if finish_reason in FAILED:
        raise ModelError(common.UNFINISHED)
    for ready in calls.ready(ended=True):
        yield ready
    yield Reply(completion.content(), completion.stop_reason(finish_reason), used, name)


class Completion:
    """One reply, as its deltas arrive."""

    def __init__(self, calls: Calls) -> None:
        self.calls = calls
        self.words: list[str] = []
        self.thought: list[str] = []
        self.thought_field = ""  # what this server calls its reasoning
        self.details: list[Json] = []
        self.opaque: Json = {}  # fields that mean nothing to us, and that the server wants back
        self.refused = False

    def add(self, delta: Json) -> Iterator[Event]:
        for field in ("reasoning_content", "reasoning"):
            if delta.get(field):
                self.thought_field = field
                yield self.think(delta[field])
                break  # some servers send the same words under both names
        if delta.get("refusal"):
            self.refused = True
        yield from self.add_content(delta.get("content") or delta.get("refusal"))
        self.details += delta.get("reasoning_details") or ()
        if delta.get("extra_content"):
            self.opaque["extra_content"] = delta["extra_content"]
        for fragment in delta.get("tool_calls") or ():
            self.calls.add(fragment)
        yield from self.calls.ready()

    def add_content(self, content: object) -> Iterator[Event]:
        """A string, or as from Mistral a list of typed parts."""
        match content:
            case str(piece) | {"type": "text", "text": str(piece)} if piece:
                self.words.append(common.clean(piece))
                yield TextDelta(self.words[-1])
            case {"type": "thinking", "thinking": str(piece)}:
                yield self.think(piece)
            case {"type": "thinking", "thinking": list(parts)}:
                yield self.think(text_of(parts))
            case list(parts):
                for part in parts:
                    yield from self.add_content(part)

    def think(self, piece: str) -> ThinkingDelta:
        self.thought.append(common.clean(piece))
        return ThinkingDelta(self.thought[-1])

    def content(self) -> list[Block]:
        if self.details:
            self.opaque["reasoning_details"] = list(joined(self.details))
        blocks = []
        kept = {"field": self.thought_field, "message": self.opaque, "calls": self.calls.extras()}
        if any(kept.values()):
            blocks.append(common.signed(PROTOCOL, "".join(self.thought), kept))
        words = "".join(self.words)
        if words.strip():
            blocks.append(text(words))
        return blocks + self.calls.blocks

    def stop_reason(self, finish_reason: str) -> str:
        if self.refused:
            return "refusal"
        if finish_reason in STOP_REASONS:
            return STOP_REASONS[finish_reason]
        return "tool_use" if self.calls.blocks else "end_turn"  # some say "stop" although they made calls


def joined(details: list[Json]) -> Iterator[Json]:
    """OpenRouter streams each entry of its reasoning in pieces, and the signature is for the whole."""
    for (kind, _), pieces in groupby(details, key=entry_of):
        key = kind.removeprefix("reasoning.")
        if key in ("text", "summary"):
            yield merged(list(pieces), key)
        else:
            yield from pieces


def entry_of(piece: Json) -> tuple[str, int | None]:
    return piece.get("type", ""), piece.get("index")


def merged(pieces: list[Json], key: str) -> Json:
    """The words under `key` are joined. Every other field has the last value that it was given."""
    entry = {}
    for piece in pieces:
        for name, value in piece.items():
            if value or value == 0:
                entry[name] = value
    entry[key] = "".join(piece.get(key) or "" for piece in pieces)
    return entry
