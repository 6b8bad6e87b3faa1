"""What OpenAI's two protocols share: sending a request, and fitting the reply into Messages blocks."""

import json
import re
import secrets
from collections.abc import AsyncIterable, Callable, Mapping
from contextlib import aclosing, suppress
from typing import Any

import openai
from pydantic_core import to_json

from minicoder.events import Events, Usage
from minicoder.full.common.call_arguments import parse_arguments
from minicoder.full.common.model_errors import explain
from minicoder.messages import Block, Json, text_of
from minicoder.model import ModelError
from minicoder.tool import Call, Tool

VALID_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")  # what all three protocols accept
REASONING_MODEL = re.compile(r"gpt-[5-9]|o\d")
NOT_WORTH_RETRYING = re.compile(r"invalid_|context_|_policy")
UNFINISHED = "The reply ended before it was complete."


async def exchange(
    api: openai.AsyncOpenAI, path: str, body: Json, accumulate: Callable[[AsyncIterable[Json]], Events]
) -> Events:
    # `create` would check the whole history again on every turn. `post` sends our bytes and hands back
    # plain events, with whatever fields a compatible server has added.
    try:
        raw = await api.post(
            path, content=to_json(body), cast_to=object, stream=True, stream_cls=openai.AsyncStream[Any]
        )
        async with raw, aclosing(accumulate(raw)) as events:
            async for event in events:
                yield event
    except openai.APIStatusError as error:
        raise failure(error.body or error.message, error.status_code, error.response.headers) from error
    except openai.APIConnectionError as error:
        raise ModelError(f"{error.message} ({type(error.__cause__).__name__})") from error
    except openai.APIError as error:
        raise failure(error.body or error.message) from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(f"The server's reply makes no sense: {error!r}", 400) from error


def failure(body: object, status: int = 0, headers: Mapping[str, str] | None = None) -> ModelError:
    """An error inside a stream has no status of its own, so its code has to stand in for one."""
    message = explain(body) or str(body)[:500]
    if not status and isinstance(body, dict):
        code = str(body.get("code") or body.get("type"))
        if code.isdecimal():
            status = int(code)
        elif NOT_WORTH_RETRYING.search(code):
            status = 400
    if "invalid_encrypted_content" in message:  # recovery goes by the Messages API's word for it
        message += " Earlier thinking cannot be used."
    return ModelError(message, status, headers)


def signed(protocol: str, thought: str, opaque: object) -> Block:
    """What a provider wants back rides in a signature, so that it is kept, and dropped, with thinking."""
    signature = f"{protocol}:{json.dumps(opaque, separators=(',', ':'))}"
    return {"type": "thinking", "thinking": clean(thought), "signature": signature}


def carried(protocol: str, block: Block) -> Any:
    """What `signed` put in this block, or None if someone else signed it."""
    if block["type"] == "thinking" and block["signature"].startswith(f"{protocol}:"):
        with suppress(ValueError):
            return json.loads(block["signature"].removeprefix(f"{protocol}:"))
    return None


def tool_use(id: str | None, name: str | None, arguments: str, taken: set[str]) -> Block:
    """Some servers give no id, or the same one every time. Such a call gets a new one."""
    if not isinstance(id, str) or id in taken or not VALID_ID.fullmatch(id):
        id = f"call_{secrets.token_hex(12)}"
    taken.add(id)
    name = clean(name or "unnamed")
    return {"type": "tool_use", "id": id, "name": name, "input": parse_arguments(clean(arguments))}


def as_call(block: Block) -> Call:
    return Call(block["id"], block["name"], block["input"])


def clean(words: str) -> str:
    return words.encode(errors="replace").decode()


def function(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema}


def invocation(call: Block) -> Json:
    return {"name": call["name"], "arguments": to_json(call["input"]).decode()}


def result_text(result: Block) -> str:
    """Neither protocol has a flag for a call that failed."""
    words = text_of(result["content"])
    return f"Error: {words}" if result["is_error"] else words


def images_of(result: Block) -> list[Block]:
    return [block for block in result["content"] if block["type"] == "image"]


def image_url(image: Block) -> str:
    source = image["source"]
    return source.get("url") or f"data:{source['media_type']};base64,{source['data']}"


def usage(counts: Json, sent: str, received: str) -> Usage:
    """OpenAI's count of the prompt includes what the cache supplied, and ours does not."""
    details = counts.get(f"{sent}_tokens_details") or {}
    read = details.get("cached_tokens") or 0
    written = details.get("cache_write_tokens") or 0
    fresh = max(0, (counts.get(f"{sent}_tokens") or 0) - read - written)
    return Usage(fresh, counts.get(f"{received}_tokens") or 0, read, written)
