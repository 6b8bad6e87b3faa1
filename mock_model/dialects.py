"""Other servers' habits, each switched on by name: what they refuse, and how they word a reply."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from mock_model.backend import ApiError, Json, as_blocks, invalid
from mock_model.exchange import Exchange
from mock_model.prompt import inner

OVERFLOWS = {
    "gemini-overflow": "The input token count ({tokens}) exceeds the maximum number of tokens ({window}).",
    "kimi-overflow": "Invalid request: Your request exceeded model token limit: {window}",
    "bedrock-overflow": "Input is too long for requested model.",
}
LISTINGS = ("llama.cpp-window", "vllm-window", "openrouter-window", "ollama-window", "lm-studio-window")
REFUSALS = ("grammar", "unverified", "text-only", "no-extras", "x-api-key")
WORDINGS = ("think-tags", "typed-parts", "unsigned-thinking", "long-thinking", "buffered-calls")
DIALECTS = (*REFUSALS, *WORDINGS, "silent-cut", *OVERFLOWS, *LISTINGS)
MAX_REPETITIONS = 2000
LOADED_MODEL = "mock"


def dialects_of(backend: object) -> Collection[str]:
    return getattr(backend, "dialects", ())


def check_request(dialects: Collection[str], exchange: Exchange, headers: Mapping[str, str]) -> None:
    if "x-api-key" in dialects and "x-api-key" not in headers:
        raise ApiError(401, "authentication_error", "x-api-key header is required")
    if "grammar" in dialects:
        check_grammar(exchange.request.get("tools"))
    if "unverified" in dialects and (exchange.body.get("reasoning") or {}).get("summary"):
        raise invalid(
            "Your organization must be verified to generate reasoning summaries.", "unsupported_value"
        )
    if "text-only" in dialects and has_image(exchange.request):
        raise ApiError(500, "api_error", "image input is not supported by this model")
    if "no-extras" in dialects:
        check_extras(exchange.body)


def check_grammar(value: Any) -> None:
    match value:
        case {"pattern": str(pattern)} if not re.fullmatch(r"\^.*\$", pattern):
            raise invalid("JSON schema conversion failed: Pattern must start with '^' and end with '$'")
        case {"pattern": str(pattern)} if re.search(r"\\[dswDSW]", pattern):
            raise invalid("Failed to parse grammar: unknown escape")
        case {"maxLength": int(most)} | {"maxItems": int(most)} if most >= MAX_REPETITIONS:
            raise invalid("Failed to parse grammar: too many repetitions")
        case dict():
            check_grammar(list(value.values()))
        case list():
            for each in value:
                check_grammar(each)


def has_image(request: Json) -> bool:
    for message in request["messages"]:
        for block in as_blocks(message["content"]):
            if any(part["type"] == "image" for part in [block, *inner(block)]):
                return True
    return False


def check_extras(body: Json) -> None:
    for field in ("stream_options", "cache_control"):
        if field in body:
            raise invalid(f"{field}: Extra inputs are not permitted")
    for index, tool in enumerate(body.get("tools") or ()):
        if "eager_input_streaming" in tool:
            raise invalid(f"tools.{index}.custom.eager_input_streaming: Extra inputs are not permitted")
    if (body.get("thinking") or {}).get("type") == "adaptive":
        raise invalid("thinking.type: Input should be 'enabled' or 'disabled'")


def overflow(dialects: Collection[str], tokens: int, window: int) -> ApiError:
    for name, wording in OVERFLOWS.items():
        if name in dialects:
            return invalid(wording.format(tokens=tokens, window=window))
    return invalid(f"prompt is too long: {tokens} tokens > {window} maximum", "context_length_exceeded")


def with_think_tags(blocks: list[Json], thought: str) -> list[Json]:
    tagged = f"<think>\n{thought}\n</think>\n\n"
    match blocks:
        case [{"type": "text", "text": words}, *rest]:
            return [{"type": "text", "text": tagged + words}, *rest]
    return [{"type": "text", "text": tagged}, *blocks]


def with_typed_parts(frame: Json | str) -> Json | str:
    """A Chat Completions chunk whose content is a list."""
    if isinstance(frame, str):
        return frame
    part: Json
    match frame:
        case {"choices": [{"delta": {"content": words}} as choice]}:
            part = {"type": "text", "text": words}
        case {"choices": [{"delta": {"reasoning_content": words}} as choice]}:
            part = {"type": "thinking", "thinking": [{"type": "text", "text": words}]}
        case _:
            return frame
    return {**frame, "choices": [{**choice, "delta": {"content": [part]}}]}


def buffered(events: list[Json], request: Json) -> Iterator[Json]:
    """A call's arguments come in one piece, unless its tool asked for them as they are written."""
    eager = {tool.get("name") for tool in request.get("tools") or () if tool.get("eager_input_streaming")}
    held: list[str] = []
    holding = False
    for event in events:
        match event:
            case {"content_block": {"type": "tool_use", "name": name}}:
                holding = name not in eager
            case {"delta": {"partial_json": piece}} if holding:
                held.append(piece)
                continue
            case {"type": "content_block_stop", "index": index} if held:
                delta = {"type": "input_json_delta", "partial_json": "".join(held)}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
                held = []
        yield event


def listings(dialects: Collection[str], window: int, *, loaded: bool) -> dict[str, Json]:
    """What is served at each address by a server that gives its window in a way of its own."""
    entry: Json = {"id": LOADED_MODEL}
    pages: dict[str, Json] = {"/v1/models": {"object": "list", "data": [entry]}}
    if "llama.cpp-window" in dialects:
        entry.update(id="model.gguf", meta={"n_ctx": window, "n_ctx_train": 8 * window})
    elif "vllm-window" in dialects:
        entry["max_model_len"] = window
    elif "openrouter-window" in dialects:
        entry["context_length"] = window
    elif "ollama-window" in dialects:
        running = {"name": f"{LOADED_MODEL}:latest", "context_length": window}
        pages["/api/ps"] = {"models": [running] if loaded else []}
    elif "lm-studio-window" in dialects:
        instances = [{"config": {"context_length": window}}] if loaded else []
        model = {"key": LOADED_MODEL, "max_context_length": 8 * window, "loaded_instances": instances}
        pages["/api/v1/models"] = {"models": [model]}
    elif "silent-cut" not in dialects:
        return {}
    return pages
