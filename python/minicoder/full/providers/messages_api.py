"""The Messages API, from any server that speaks it, and at the same speed however long the talk."""

import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing

import httpx2
from pydantic_core import to_json

from minicoder.events import CallReady, Counted, Event, Events, Reply, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.call_arguments import parse_arguments
from minicoder.full.common.constrained import Constrained
from minicoder.full.common.model_errors import explain
from minicoder.full.providers.choose import bare_name, is_claude
from minicoder.full.providers.concessions import Concession, conceding, dropping
from minicoder.history import is_whole
from minicoder.messages import Block, Json, Message, text
from minicoder.model import Model, ModelError, Request, request_body
from minicoder.tool import Call

NO_ADAPTIVE_THINKING = re.compile(r"claude-(3|[a-z]+-4[-.][0-5])")
MID_STREAM_STATUS = {
    "invalid_request_error": 400,
    "validationException": 400,  # Bedrock's word for it
    "authentication_error": 401,
    "billing_error": 402,
}
NETWORK_ERRORS = (httpx2.NetworkError, httpx2.ProxyError, httpx2.RemoteProtocolError)
WHOLE_FILE_PARAMETERS = {"content", "new_string", "new_source"}
TOKEN_KINDS = ("input", "output", "cache_read_input", "cache_creation_input")  # in Usage's order
EAGER = "eager_input_streaming"
UNSIGNED = "unsigned"  # stands in for the signature that a server did not give, or the history would drop it

# Sends a request's bytes, and yields the server's events. It raises `refused` or `broken`.
Post = Callable[[bytes], AsyncGenerator[Json, None]]


def messages_model(name: str, post: Post, effort: str | None = None) -> Model:
    async def send(fields: Json) -> Events:
        accumulator = Accumulator(name)
        try:
            async with aclosing(post(to_json(fields))) as pieces:
                async for piece in pieces:
                    for event in accumulator.add(piece):
                        yield event
            yield accumulator.reply()
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ModelError(f"The server's reply makes no sense: {error!r}", 400) from error

    concessions = [
        Concession(EAGER, without_eagerness),
        Concession(r"(?<![\w.])cache_control\W+(extra|unknown)", dropping("cache_control")),
        Concession(r"thinking\.(type|adaptive|display)|adaptive thinking|`adaptive`", dropping("thinking")),
    ]
    ask = conceding(send, concessions)
    return lambda request: ask(body(name, request, effort))


def refused(response: httpx2.Response, said: object) -> ModelError:
    """`said` is the error's body: its JSON, or failing that its text."""
    message = explain(said) or f"Error code: {response.status_code} {said or ''}".strip()
    if not response.is_success:
        return ModelError(message, response.status_code, response.headers)
    match said:  # the stream had already begun
        case {"error": {"type": str(kind)}}:
            return ModelError(message, MID_STREAM_STATUS.get(kind, 0), response.headers)
    return ModelError(message, 0, response.headers)


def broken(cause: BaseException) -> ModelError:
    kind = type(cause).__name__
    if isinstance(cause, httpx2.TimeoutException):
        return ModelError(f"The request timed out ({kind})")
    if isinstance(cause, NETWORK_ERRORS) and str(cause):
        return ModelError(f"The connection failed: {cause} ({kind})")
    return ModelError(f"The connection failed ({kind})")  # the text of any other may quote a header


def body(name: str, request: Request, effort: str | None = None) -> Json:
    """The book's request, less whatever is empty or too new for this model."""
    fields = request_body(name, request)
    fields["stream"] = True
    if effort:
        fields["output_config"] = {"effort": effort}
    if isinstance(request, Constrained):
        output = fields.setdefault("output_config", {})
        output["format"] = {"type": "json_schema", "schema": request.schema}
    if not request.tools:
        del fields["tools"]
    if not request.system:
        del fields["system"]
    if NO_ADAPTIVE_THINKING.match(bare_name(name)):
        del fields["thinking"]
    if is_claude(name):
        for spec in fields.get("tools", ()):
            # Or the API holds each argument back until it is whole, and a long one outlasts the timeout.
            if WHOLE_FILE_PARAMETERS.intersection(spec["input_schema"].get("properties", ())):
                spec[EAGER] = True
    else:
        fields["messages"] = [as_it_came(message) for message in request.messages]
    return fields


def without_eagerness(fields: Json) -> Json:
    if "tools" not in fields:
        return fields
    return {**fields, "tools": [dropping(EAGER)(spec) for spec in fields["tools"]]}


def as_it_came(message: Message) -> Message:
    content = []
    for block in message["content"]:
        if block.get("signature") == UNSIGNED:
            block = {**block, "signature": ""}
        content.append(block)
    return {**message, "content": content}


class Accumulator:
    """It replaces the book's, which adds each piece to the last block. Some servers keep several blocks
    open, so this goes by the index, and joins a block's pieces only once, which keeps a long reply quick."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.blocks: list[Block] = []
        self.counts: Json = {}
        self.stop_reason = ""
        self.places: dict[int, int] = {}  # where in `blocks` each of the server's indexes is
        self.pieces: dict[int, list[str]] = {}  # of the blocks that are still open
        self.announced_reason = "end_turn"  # it becomes the stop reason once the stream is complete

    def add(self, event: Json) -> Iterator[Event]:
        match event:
            case {"type": "message_start", "message": {"usage": dict(counts)}}:
                self.counts.update(counts)
                yield self.counted()
            case {"type": "content_block_start", "index": index, "content_block": block}:
                self.places[index] = len(self.blocks)
                self.blocks.append(block)
                self.pieces[index] = []
            case {"index": index, "delta": {"type": "text_delta", "text": piece}}:
                self.pieces[index].append(piece)
                yield TextDelta(piece)
            case {"index": index, "delta": {"type": "thinking_delta", "thinking": piece}}:
                self.pieces[index].append(piece)
                yield ThinkingDelta(piece)
            case {"index": index, "delta": {"type": "input_json_delta", "partial_json": piece}}:
                self.pieces[index].append(piece)
            case {"index": index, "delta": {"type": "signature_delta", "signature": signature}}:
                self.blocks[self.places[index]]["signature"] = signature
            case {"type": "content_block_stop", "index": index}:
                yield from self.close(index)
            case {"type": "message_delta", "delta": delta}:
                self.announced_reason = delta.get("stop_reason") or self.announced_reason
                for kind, count in (event.get("usage") or {}).items():
                    if count:
                        self.counts[kind] = count
                yield self.counted()
            case {"type": "message_stop"}:
                for index in list(self.pieces):  # the output limit may have left a block open
                    yield from self.close(index)
                self.stop_reason = self.announced_reason

    def counted(self) -> Counted:
        usage = Usage(*[self.counts.get(f"{kind}_tokens") or 0 for kind in TOKEN_KINDS])
        return Counted(usage, self.model)

    def close(self, index: int) -> Iterator[CallReady]:
        place = self.places[index]
        block = finished(self.blocks[place], "".join(self.pieces.pop(index)))
        self.blocks[place] = block
        if block["type"] == "tool_use":
            yield CallReady(Call(block["id"], block["name"], block["input"]))

    def reply(self) -> Reply:
        if not self.stop_reason:
            raise ModelError("The reply ended before it was complete.")
        if not is_claude(self.model):  # DeepSeek and Kimi sign nothing, and still want their thinking back
            for block in self.blocks[:-1]:  # the last may have been cut short
                if block["type"] == "thinking" and not block.get("signature"):
                    block["signature"] = UNSIGNED
        content = [block for block in self.blocks if is_whole(block)]
        return Reply(content, self.stop_reason, self.counted().usage, model=self.model)


def finished(block: Block, streamed: str) -> Block:
    match block["type"]:
        case "text":
            return text(block.get("text", "") + streamed)
        case "thinking":
            return {**block, "thinking": block.get("thinking", "") + streamed}
        case "tool_use":
            arguments = parse_arguments(streamed) or block.get("input") or {}
            return {"type": "tool_use", "id": block["id"], "name": block["name"], "input": arguments}
    return block
