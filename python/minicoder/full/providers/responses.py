"""OpenAI's Responses API, streamed and stateless: every request carries the whole conversation."""

from collections import deque
from collections.abc import AsyncIterable, Iterator
from dataclasses import dataclass, field

import openai

from minicoder.events import CallReady, Counted, Events, Reply, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.constrained import Constrained
from minicoder.full.providers import openai_common as common
from minicoder.full.providers.concessions import Concession, conceding, dropping
from minicoder.messages import Block, Json, text
from minicoder.model import Model, ModelError, Request

PROTOCOL = "responses"
MIN_OUTPUT_TOKENS = 16
HELD_IN_BLOCKS = ("role", "content", "call_id", "name", "arguments")


def responses_model(name: str, api: openai.AsyncOpenAI, effort: str | None = None) -> Model:
    def send(fields: Json) -> Events:
        taken = {item["call_id"] for item in fields["input"] if item["type"] == "function_call"}

        def read(raw: AsyncIterable[Json]) -> Events:
            return accumulate(raw, name, Output(taken))

        return common.exchange(api, "/responses", fields, read)

    unverified = "This account gets no summaries of the model's reasoning, so its thinking is not shown."
    concessions = [
        Concession(r"reasoning summar|reasoning\.summary", without_summary, notice=unverified),
    ]
    if not effort:  # one that the user chose is never dropped
        concessions.append(Concession(r"reasoning\.effort", dropping("reasoning")))
    post = conceding(send, concessions)
    return lambda request: post(body(name, request, effort))


def without_summary(fields: Json) -> Json:
    if "reasoning" not in fields:
        return fields
    return {**fields, "reasoning": without(fields["reasoning"], "summary")}


def body(name: str, request: Request, effort: str | None = None) -> Json:
    items: list[Json] = []
    for message in request.messages:
        if message["role"] == "assistant":
            items += assistant_items(message["content"])
        else:
            items += user_items(message["content"])
    fields: Json = {"model": name, "input": items, "store": False, "stream": True}
    fields["max_output_tokens"] = max(request.max_tokens, MIN_OUTPUT_TOKENS)
    if request.system:
        fields["instructions"] = request.system
    if request.tools:  # strict mode, the default, would turn optional parameters into required ones
        fields["tools"] = [{"type": "function", **common.function(t), "strict": False} for t in request.tools]
    if isinstance(request, Constrained):
        fields["text"] = {"format": {"type": "json_schema", "name": "reply", "schema": request.schema}}
    if common.REASONING_MODEL.match(name):
        fields["reasoning"] = {"effort": effort or "medium", "summary": "auto"}
    elif effort:
        fields["reasoning"] = {"effort": effort}
    return fields


def user_items(content: list[Block]) -> Iterator[Json]:
    for block in content:
        if block["type"] == "tool_result":
            yield {
                "type": "function_call_output",
                "call_id": block["tool_use_id"],
                "output": output_of(block),
            }
    said = [input_part(block) for block in content if block["type"] in ("text", "image")]
    if said:
        yield {"type": "message", "role": "user", "content": said}


def output_of(result: Block) -> str | list[Json]:
    words = common.result_text(result)
    images = common.images_of(result)
    if not images:
        return words
    return [input_part(block) for block in (text(words), *images)]


def input_part(block: Block) -> Json:
    if block["type"] == "image":
        return {"type": "input_image", "image_url": common.image_url(block), "detail": "auto"}
    return {"type": "input_text", "text": block["text"]}


def assistant_items(content: list[Block]) -> Iterator[Json]:
    """The items as they came. Reasoning that led to nothing stays behind, since the API refuses it."""
    kept: deque[Json] = deque()
    for block in content:
        item: Json
        if block["type"] == "text":
            part = {"type": "output_text", "text": block["text"], "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [part]}
        elif block["type"] == "tool_use":
            item = {"type": "function_call", "call_id": block["id"], **common.invocation(block)}
        else:
            kept = deque(common.carried(PROTOCOL, block) or ())
            continue
        while kept and kept[0]["type"] == "reasoning":
            yield kept.popleft()
        if kept and kept[0]["type"] == item["type"]:
            item = kept.popleft() | item
        yield item


@dataclass
class Output:
    """The finished items of one reply, each split into a block and the fields that no block can hold."""

    taken: set[str]
    blocks: list[Block] = field(default_factory=list)
    opaque: list[Json] = field(default_factory=list)
    seen: set[str | None] = field(default_factory=set)
    refused: bool = False

    def add(self, item: Json) -> Iterator[CallReady]:
        self.seen.add(identity(item))
        rest = without(item, *HELD_IN_BLOCKS)
        if item["type"] == "reasoning":
            self.opaque.append(item)
        elif item["type"] == "message":
            words = ""
            for part in item.get("content") or ():
                words += part.get("text") or part.get("refusal") or ""
                if part["type"] == "refusal":
                    self.refused = True
            if words.strip():
                self.blocks.append(text(words))
                self.opaque.append(rest)
        elif item["type"] == "function_call":
            call = common.tool_use(item.get("call_id"), item["name"], item.get("arguments") or "", self.taken)
            self.blocks.append(call)
            self.opaque.append(rest)
            yield CallReady(common.as_call(call))

    def content(self, thought: str) -> list[Block]:
        items = self.opaque
        reasoning = [item for item in items if item["type"] == "reasoning"]
        if not reasoning or not all(item.get("encrypted_content") for item in reasoning):
            # Nothing is stored, so bare reasoning cannot go back, nor can the ids that point to it.
            items = [without(item, "id") for item in items if item["type"] != "reasoning"]
        worth_keeping = any(without(item, "type", "status") for item in items)
        if thought or worth_keeping:
            return [common.signed(PROTOCOL, thought, items), *self.blocks]
        return self.blocks

    def stop_reason(self, response: Json, ending: str) -> str:
        details = response.get("incomplete_details") or {}
        if self.refused or details.get("reason") == "content_filter":
            return "refusal"
        if ending == "response.incomplete" or response.get("status") == "incomplete":
            return "max_tokens"
        if any(block["type"] == "tool_use" for block in self.blocks):
            return "tool_use"
        return "end_turn"


def without(item: Json, *keys: str) -> Json:
    return {key: value for key, value in item.items() if key not in keys}


def identity(item: Json) -> str | None:
    return item.get("call_id") or item.get("id")


async def accumulate(raw: AsyncIterable[Json], name: str, output: Output) -> Events:
    thought: list[str] = []
    response: Json = {}
    ending = ""
    used = Usage()
    async for event in raw:
        counts = (event.get("response") or {}).get("usage")
        if counts:  # a response that failed may have some too
            used = common.usage(counts, "input", "output")
            yield Counted(used, name)
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                yield TextDelta(common.clean(event["delta"]))
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                thought.append(common.clean(event["delta"]))
                yield ThinkingDelta(thought[-1])
            case "response.reasoning_summary_part.added" if thought:
                thought.append("\n\n")
                yield ThinkingDelta(thought[-1])
            case "response.output_item.done":
                for ready in output.add(event["item"]):
                    yield ready
            case "response.completed" | "response.incomplete":
                response = event["response"]
                ending = event["type"]
            case "response.failed":  # the SDK raises for neither of these
                raise common.failure(event["response"].get("error") or "The response failed.")
            case "error":
                raise common.failure(event)
    if not ending:  # nor for a stream that closes early
        raise ModelError(common.UNFINISHED)
    left_open = [item for item in response.get("output") or () if identity(item) not in output.seen]
    for item in left_open:  # by the output limit
        for ready in output.add(item):
            yield ready
    yield Reply(output.content("".join(thought)), output.stop_reason(response, ending), used, name)
