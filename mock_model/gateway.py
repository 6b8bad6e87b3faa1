"""A real model as a Backend, so that a client of one protocol can reach a provider of another.

It passes on the system prompt, tools, messages, output limit and the Messages API's output format, and
ignores every other option.

Signatures arrive only with the finished reply, long after the thinking was streamed on. So thinking is
sent with a placeholder, and one last block carries the reply as the provider signed it. The client
returns that block like any other, and the gateway needs to remember nothing.
"""

import json
import secrets
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import astuple, dataclass, field
from typing import Any, NoReturn

from minicoder.events import CallReady, Counted, Notice, Reply, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.blanking import hide_keys, in_every_string
from minicoder.full.common.constrained import Constrained
from minicoder.full.common.model_errors import is_overflow
from minicoder.full.turns.recovery import wait_asked_for
from minicoder.messages import Message, text, text_of
from minicoder.model import Model, ModelError, Request
from minicoder.tool import Tool
from mock_model.backend import ApiError, Json, Listing, as_blocks, invalid
from mock_model.prompt import THINKING
from mock_model.streaming import DELTAS

PLACEHOLDER = "shown"
CARRIER = "gateway:"
TOO_LONG = "prompt is too long"  # the one wording of an overflow that the chapters know
LONGEST_WAIT_SECONDS = 86_400
NOTHING_COUNTED = Usage()
TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


async def nothing_known() -> Json:
    return {}


@dataclass(frozen=True)
class Gateway:
    model: Model
    name: str
    keys: Sequence[str] = field(repr=False)
    listing: Listing

    async def __call__(self, request: Json) -> AsyncIterator[Json]:
        request = in_every_string(request, lambda words: hide_keys(words, self.keys))
        blocks = Blocks()
        started = False
        try:
            async with aclosing(self.model(translate(request))) as events:
                async for event in events:
                    if isinstance(event, Notice):  # the protocols have no place for one
                        print(f"[gateway] {event.text}", file=sys.stderr, flush=True)
                        continue
                    if not started:  # no sooner, so that a refusal keeps its HTTP status
                        started = True
                        usage = event.usage if isinstance(event, Counted) else NOTHING_COUNTED
                        yield message_start(self.name, usage)
                    for each in blocks.encode(event):
                        yield each
        except ModelError as error:
            raise api_error(error) from error


def gateway(model: Model, name: str, keys: Sequence[str] = (), listing: Listing = nothing_known) -> Gateway:
    """Whichever model a request names, `model` answers, as `name`. It is never shown one of `keys`."""
    return Gateway(model, name, keys, listing)


def translate(request: Json) -> Request:
    system = "\n\n".join(block["text"] for block in as_blocks(request.get("system")) if "text" in block)
    messages: list[Message] = []
    for message in request["messages"]:
        content = [plain(block) for block in as_blocks(message["content"])]
        if message["role"] != "assistant":
            messages.append({"role": "user", "content": content})
            continue
        content = restored(content)
        if content:
            messages.append({"role": "assistant", "content": content})
    tools = [described(tool) for tool in request.get("tools") or ()]
    match request.get("output_config"):
        case {"format": {"schema": dict(schema)}}:
            return Constrained(system, tools, messages, request["max_tokens"], schema=schema)
    return Request(system, tools, messages, request["max_tokens"])


def described(spec: Json) -> Tool:
    def elsewhere(_: object) -> NoReturn:
        raise RuntimeError("The client runs its own tools.")

    if "input_schema" not in spec:
        raise invalid(f"tools: the gateway cannot pass on a tool of type {spec.get('type')}")
    description = spec.get("description") or ""
    return Tool(spec["name"], description, spec["input_schema"], run=elsewhere, access=elsewhere)


def plain(block: Json) -> Any:
    """The block in the one form that providers take: no shorthand, and no cache marks but their own."""
    match block["type"]:
        case "text":
            return text(block["text"])
        case "tool_result":
            content = [plain(each) for each in as_blocks(block.get("content"))] or [text("(no output)")]
            outcome = {"content": content, "is_error": bool(block.get("is_error"))}
            return {"type": "tool_result", "tool_use_id": block["tool_use_id"], **outcome}
        case "image" | "tool_use" | "thinking" | "redacted_thinking":
            return {key: value for key, value in block.items() if key != "cache_control"}
    raise invalid(f"messages: the gateway cannot pass on a block of type {block['type']}")


def restored(content: list[Json]) -> list[Any]:
    """An assistant message with the provider's own thinking back in place, and no other."""
    done: list[Json] = []
    shown: list[Json] = []
    for block in content:
        if block["type"] not in THINKING:
            shown.append(block)
        elif block.get("signature", "").startswith(CARRIER):
            done, shown = done + unpacked(block["signature"], shown), []
    return done + shown


def packed(content: list[Any]) -> str:
    """Calls can be large and the client returns them anyway, so each is only named."""
    return CARRIER + json.dumps([block["id"] if block["type"] == "tool_use" else block for block in content])


def unpacked(signature: str, shown: list[Json]) -> list[Json]:
    calls = {block["id"]: block for block in shown if block["type"] == "tool_use"}
    try:
        layout = json.loads(signature.removeprefix(CARRIER))
        original = [calls.pop(each) if isinstance(each, str) else plain(each) for each in layout]
    except (ValueError, KeyError, TypeError, AttributeError):
        return shown
    # What the client changed counts, and the thinking that went with the old words is dropped.
    return original if not calls and wording(original) == wording(shown) else shown


def wording(content: list[Json]) -> str:
    return "".join(word for block in content if block["type"] == "text" for word in block["text"].split())


@dataclass
class Blocks:
    """Turns a Model's events into numbered blocks, each closed before the next is opened."""

    index: int = -1
    kind: str = ""  # of the open block
    blank: str = ""  # white space, held back because a text block of nothing else would be refused later
    spoke: bool = False

    def encode(self, event: object) -> Iterator[Json]:
        match event:
            case TextDelta(piece) if self.kind != "text" and not piece.strip():
                self.blank += piece
            case TextDelta(piece):
                yield from self.write({"type": "text", "text": ""}, self.blank + piece)
                self.blank, self.spoke = "", True
            case ThinkingDelta(piece):
                yield from self.write({"type": "thinking", "thinking": "", "signature": ""}, piece)
            case CallReady(call):
                opening = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
                yield from self.write(opening, json.dumps(call.input))
                yield from self.close()
            case Reply():
                yield from self.finish(event)

    def finish(self, reply: Reply) -> Iterator[Json]:
        if not self.spoke:  # a server may hand over its text whole, with no deltas
            yield from self.encode(TextDelta(text_of(reply.content)))
        yield from self.close()
        if any(block["type"] in THINKING for block in reply.content):
            yield from self.encode(ThinkingDelta(""))
            yield from self.close(packed(reply.content))
        delta = {"stop_reason": reply.stop_reason, "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": counts(reply.usage)}
        yield {"type": "message_stop"}

    def write(self, opening: Json, piece: str) -> Iterator[Json]:
        if self.kind != opening["type"]:
            yield from self.close()
            self.index, self.kind = self.index + 1, opening["type"]
            yield {"type": "content_block_start", "index": self.index, "content_block": opening}
        if piece:
            kind, key = DELTAS[self.kind]
            yield self.delta({"type": kind, key: piece})

    def close(self, signature: str = PLACEHOLDER) -> Iterator[Json]:
        if self.kind == "thinking":
            yield self.delta({"type": "signature_delta", "signature": signature})
        if self.kind:
            yield {"type": "content_block_stop", "index": self.index}
        self.kind = ""

    def delta(self, delta: Json) -> Json:
        return {"type": "content_block_delta", "index": self.index, "delta": delta}


def message_start(name: str, usage: Usage = NOTHING_COUNTED) -> Json:
    message = {"id": f"msg_{secrets.token_hex(12)}", "type": "message", "role": "assistant", "model": name}
    unfinished: Json = {"content": [], "stop_reason": None, "stop_sequence": None, "usage": counts(usage)}
    return {"type": "message_start", "message": message | unfinished}


def counts(usage: Usage) -> Json:
    return dict(zip(TOKENS, astuple(usage), strict=True))


def api_error(error: ModelError) -> ApiError:
    status = error.status if 400 <= error.status < 600 else 502
    kind = ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
    wait = wait_asked_for(error)
    if wait is not None:
        wait = min(wait, LONGEST_WAIT_SECONDS)
    message = str(error).removesuffix(f" ({kind})")
    if not is_overflow(error):
        return ApiError(status, kind, message, wait)
    if TOO_LONG not in message:
        message = f"{TOO_LONG}: {message}"
    return ApiError(status, kind, message, wait, "context_length_exceeded")
