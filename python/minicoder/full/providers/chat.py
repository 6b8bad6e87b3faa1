"""Chat Completions, streamed. Most servers speak it, each in a dialect of its own."""

import re
from collections.abc import AsyncIterable, Iterator
from contextlib import aclosing
from itertools import groupby

import openai

from minicoder.events import Counted, Events, Reply, TextDelta, ThinkingDelta, Usage
from minicoder.full.providers import openai_common as common
from minicoder.full.providers.chat_calls import Calls
from minicoder.full.providers.choose import OPENAI_NAME
from minicoder.messages import Block, Json, text, text_of
from minicoder.model import Model, ModelError, Request

PROTOCOL = "chat"
TOOLS_NEED_NO_REASONING = re.compile(r"gpt-(5\.[4-9]|6-(sol|luna))")
CAP_REFUSED = re.compile(r"max_(completion_)?tokens|in the completion|output tokens")
STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


def chat_model(name: str, api: openai.AsyncOpenAI) -> Model:
    wants_reasoning = False

    async def stream(request: Request) -> Events:
        nonlocal wants_reasoning
        capped, padded, begun = True, wants_reasoning, False

        def read(raw: AsyncIterable[Json]) -> Events:
            return accumulate(raw, name, Calls(common.call_ids(request.messages)))

        while True:  # two demands can be learnt only from a refusal, and each is met once
            fields = body(name, request, capped, padded)
            try:
                async with aclosing(common.exchange(api, "/chat/completions", fields, read)) as events:
                    async for event in events:
                        begun = True
                        yield event
                return
            except ModelError as error:
                if begun or error.status != 400:
                    raise
                if not padded and "reasoning_content" in str(error):
                    padded = wants_reasoning = True  # DeepSeek: on every assistant message, even if empty
                elif capped and CAP_REFUSED.search(str(error)):
                    capped = False  # vLLM: the prompt and the cap together must fit the window
                else:
                    raise

    return stream


def body(name: str, request: Request, capped: bool, padded: bool) -> Json:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    padding = {"reasoning_content": ""} if padded else {}
    for message in request.messages:
        if message["role"] == "assistant":
            messages.append(padding | assistant_message(message["content"]))
        else:
            messages += user_messages(message["content"])
    fields = {"model": name, "messages": messages, "stream": True, "stream_options": {"include_usage": True}}
    if capped:  # OpenAI's reasoning models refuse the old name, and Ollama ignores the new one
        fields["max_completion_tokens" if OPENAI_NAME.match(name) else "max_tokens"] = request.max_tokens
    if request.tools:
        fields["tools"] = [{"type": "function", "function": common.function(tool)} for tool in request.tools]
        if TOOLS_NEED_NO_REASONING.match(name):
            fields["reasoning_effort"] = "none"
    return fields


def user_messages(content: list[Block]) -> Iterator[Json]:
    parts: list[Block] = []
    for block in content:
        if block["type"] == "tool_result":
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": common.result_text(block)}
            if images := common.images_of(block):  # a tool message holds only text
                parts += [text(f"From the result of {block['tool_use_id']}:"), *images]
        elif block["type"] == "text" or block["type"] == "image":
            parts.append(block)
    if any(part["type"] == "image" for part in parts):
        yield {"role": "user", "content": [content_part(part) for part in parts]}
    elif parts:
        yield {"role": "user", "content": text_of(parts)}  # not every server takes a list


def content_part(block: Block) -> Json:
    if block["type"] == "image":
        return {"type": "image_url", "image_url": {"url": common.image_url(block)}}
    return {"type": "text", "text": block["text"]}


def assistant_message(content: list[Block]) -> Json:
    message: Json = {"role": "assistant", "content": text_of(content)}
    extras: Json = {}
    for block in content:
        if block["type"] == "thinking" and (kept := common.carried(PROTOCOL, block)):
            message |= kept["message"]
            if kept["field"]:
                message[kept["field"]] = block["thinking"]
            extras |= kept["calls"]
        elif block["type"] == "tool_use":
            call = {"id": block["id"], "type": "function", "function": common.invocation(block)}
            extra = {"extra_content": extras[block["id"]]} if block["id"] in extras else {}
            message.setdefault("tool_calls", []).append(call | extra)
    return message


async def accumulate(raw: AsyncIterable[Json], name: str, calls: Calls) -> Events:
    words: list[str] = []
    thought: list[str] = []
    details: list[Json] = []
    opaque: Json = {}
    used = Usage()
    field, finish, refused = "", "", False
    async for chunk in raw:
        if chunk.get("usage"):
            used = common.usage(chunk["usage"], "prompt", "completion")
            yield Counted(used, name)
        choice = (chunk.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        finish = choice.get("finish_reason") or finish
        if piece := delta.get("reasoning_content") or delta.get("reasoning"):
            field = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
            thought.append(common.clean(piece))
            yield ThinkingDelta(thought[-1])
        if piece := delta.get("content") or delta.get("refusal"):
            refused |= bool(delta.get("refusal"))
            words.append(common.clean(piece))
            yield TextDelta(words[-1])
        details += delta.get("reasoning_details") or ()
        if delta.get("extra_content"):
            opaque["extra_content"] = delta["extra_content"]
        for fragment in delta.get("tool_calls") or ():
            calls.add(fragment)
        for ready in calls.ready():
            yield ready
    if finish in ("", "error", "insufficient_system_resource"):  # an early close raises nothing by itself
        raise ModelError(common.UNFINISHED)
    for ready in calls.ready(ended=True):
        yield ready
    if details:
        opaque["reasoning_details"] = list(joined(details))
    kept = {"field": field, "message": opaque, "calls": calls.extras()}
    content: list[Block] = [common.signed(PROTOCOL, "".join(thought), kept)] if any(kept.values()) else []
    if any(piece.strip() for piece in words):
        content.append(text("".join(words)))
    usual = "tool_use" if calls.blocks else "end_turn"  # some servers say "stop" although they made calls
    reason = "refusal" if refused else STOP_REASONS.get(finish, usual)
    yield Reply([*content, *calls.blocks], reason, used, name)


def joined(details: list[Json]) -> Iterator[Json]:
    """OpenRouter streams each entry of its reasoning in pieces, and the signature is for the whole."""
    for (kind, _), group in groupby(details, key=lambda each: (each.get("type", ""), each.get("index"))):
        pieces, key = list(group), kind.removeprefix("reasoning.")
        if key in ("text", "summary"):
            merged = {name: value for piece in pieces for name, value in piece.items() if value or value == 0}
            yield merged | {key: "".join(piece.get(key) or "" for piece in pieces)}
        else:
            yield from pieces
