"""The Messages API, streamed: pieces of blocks come in, and whole blocks come out."""

import re
from collections.abc import AsyncIterable
from contextlib import aclosing
from typing import Any

import anthropic
from pydantic_core import to_json

from minicoder.events import CallReady, Counted, Events, Reply, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.call_arguments import parse_arguments
from minicoder.full.common.model_errors import explain
from minicoder.messages import Json, text
from minicoder.model import Model, ModelError, Request
from minicoder.tool import Call

CACHE = {"type": "ephemeral"}
NO_ADAPTIVE_THINKING = re.compile(r"claude-(3|[a-z]+-4-[0-5])")
MID_STREAM_STATUS = {"invalid_request_error": 400, "authentication_error": 401, "billing_error": 402}
TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def anthropic_model(name: str, client: anthropic.AsyncAnthropic | None = None) -> Model:
    api = client or anthropic.AsyncAnthropic(max_retries=0)  # the SDK cannot retry a broken stream

    async def stream(request: Request) -> Events:
        if not (api.api_key or api.auth_token or api.credentials):
            raise ModelError("There is no API key. Set ANTHROPIC_API_KEY.", 401)
        # `messages.create` would check the whole history again on every turn, and `messages.stream`
        # would repair cut-off arguments. `post` sends our bytes and hands back plain events.
        try:
            raw = await api.post(
                "/v1/messages",
                content=to_json(body(name, request)),
                cast_to=object,
                stream=True,
                stream_cls=anthropic.AsyncStream[Any],
            )
            async with raw, aclosing(accumulate(raw, name)) as events:
                async for event in events:
                    yield event
        except anthropic.AnthropicError as error:
            raise failure(error) from error
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ModelError(f"The server's reply makes no sense: {error!r}", 400) from error

    return stream


def failure(error: anthropic.AnthropicError) -> ModelError:
    if isinstance(error, anthropic.APIStatusError):
        status = error.status_code
        if status == 200:  # the stream had already begun
            status = MID_STREAM_STATUS.get(str(error.type), 0)
        return ModelError(explain(error.body) or error.message, status, error.response.headers)
    if isinstance(error, anthropic.APIError):
        return ModelError(f"{error.message} ({type(error.__cause__).__name__})")  # its text may quote a key
    # The rest come from loading or renewing credentials.
    return ModelError(str(error), getattr(error, "status_code", None) or 401)


def body(name: str, request: Request) -> Json:
    fields: Json = {
        "model": name,
        "max_tokens": request.max_tokens,
        "messages": request.messages,
        "cache_control": CACHE,  # cache everything up to the end, ready for the next turn
        "stream": True,
    }
    if request.tools:
        fields["tools"] = [tool.spec() for tool in request.tools]
    if request.system:
        fields["system"] = [{**text(request.system), "cache_control": CACHE}]
    if not NO_ADAPTIVE_THINKING.match(name):
        fields["thinking"] = {"type": "adaptive", "display": "summarized"}
    return fields


async def accumulate(raw: AsyncIterable[Json], name: str) -> Events:
    blocks: dict[int, Any] = {}
    pieces: dict[int, list[str]] = {}
    counts: Json = {}
    stop_reason, complete = "end_turn", False
    async for event in raw:
        ended = []
        match event:
            case {"type": "message_start", "message": {"usage": dict(usage)}}:
                counts |= usage
                yield Counted(usage_in(counts), name)
            case {"type": "content_block_start", "index": index, "content_block": block}:
                blocks[index], pieces[index] = block, []
            case {"index": index, "delta": {"type": "text_delta", "text": piece}}:
                pieces[index].append(piece)
                yield TextDelta(piece)
            case {"index": index, "delta": {"type": "thinking_delta", "thinking": piece}}:
                pieces[index].append(piece)
                yield ThinkingDelta(piece)
            case {"index": index, "delta": {"type": "input_json_delta", "partial_json": piece}}:
                pieces[index].append(piece)
            case {"index": index, "delta": {"type": "signature_delta", "signature": signature}}:
                blocks[index]["signature"] = signature
            case {"type": "content_block_stop", "index": index}:
                ended = [index]
            case {"type": "message_delta", "delta": delta}:
                stop_reason = delta.get("stop_reason") or stop_reason
                counts |= {key: count for key, count in (event.get("usage") or {}).items() if count}
                yield Counted(usage_in(counts), name)
            case {"type": "message_stop"}:
                ended, complete = list(pieces), True  # the output limit may have left a block open
        for index in ended:
            block = blocks[index] = finish(blocks[index], "".join(pieces.pop(index)))
            if block["type"] == "tool_use":
                yield CallReady(Call(block["id"], block["name"], block["input"]))
    if not complete:  # a stream that closes early raises nothing by itself
        raise ModelError("The reply ended before it was complete.")
    content = [block for block in blocks.values() if is_whole(block)]
    yield Reply(content, stop_reason, usage_in(counts), name)


def usage_in(counts: Json) -> Usage:
    return Usage(*(counts.get(key) or 0 for key in TOKENS))


def finish(block: Json, streamed: str) -> Any:
    match block["type"]:
        case "text":
            return text(block.get("text", "") + streamed)
        case "thinking":
            return {**block, "thinking": block.get("thinking", "") + streamed}
        case "tool_use":
            arguments = parse_arguments(streamed) or block.get("input") or {}
            return {"type": "tool_use", "id": block["id"], "name": block["name"], "input": arguments}
    return block


def is_whole(block: Json) -> bool:
    """Blank text and unsigned thinking would get every later request refused."""
    if block["type"] == "text":
        return bool(block["text"].strip())
    return block["type"] != "thinking" or bool(block.get("signature"))
