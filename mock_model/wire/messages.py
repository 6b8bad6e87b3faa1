"""Anthropic's Messages API. It is the backend's own shape: much to check, nothing to translate."""

from collections.abc import Iterator, Mapping
from typing import Any

from mock_model.backend import ApiError, Json, as_blocks, invalid
from mock_model.exchange import Recording
from mock_model.prompt import digest, inner
from mock_model.wire.history import MARKER, check_content, check_messages
from mock_model.wire.shapes import CONTENT, NUMBER, Shape, at_least, each, fields, matches, unchecked

NAME = "messages"
MAX_BREAKPOINTS = 4
MIN_THINKING_BUDGET = 1024
SAMPLING_REMOVED = "2026-10-21"
SAMPLING: Shape = {"temperature": NUMBER, "top_p": NUMBER, "top_k": int}
OPTIONS: Shape = {
    "system": CONTENT,
    "tools": list,
    "tool_choice": dict,
    "thinking": dict,
    "output_config": dict,
    "stream": bool,
    "stop_sequences": list,
    "metadata": dict,
    **MARKER,
    **unchecked("container diagnostics inference_geo service_tier speed"),
}
TOOL_OPTIONS: Shape = {
    "type": str,
    "description": str,
    "strict": bool,
    "defer_loading": bool,
    **MARKER,
    **unchecked("allowed_callers eager_input_streaming input_examples"),
}


def read(body: Json, headers: Mapping[str, str]) -> Json:
    fields(body, "", {"max_tokens": int})
    at_least(body["max_tokens"], "max_tokens", 1)
    check_prompt(body, headers)
    return {key: value for key, value in body.items() if key != "origin"}


def check_prompt(body: Json, headers: Mapping[str, str]) -> None:
    """The checks that counting tokens shares with asking for a reply."""
    version = headers.get("anthropic-version")
    if not version:
        raise invalid("anthropic-version: header is required")
    removed = [key for key in SAMPLING if key in body]
    if removed and version >= SAMPLING_REMOVED:
        raise invalid(f"{removed[0]}: not supported with anthropic-version {version}")
    closed = "anthropic-beta" not in headers  # a beta may add fields that the mock has never heard of
    fields(body, "", {"model": str, "messages": list}, {"max_tokens": int, **OPTIONS, **SAMPLING}, closed)
    check_content(body.get("system"), "system", "system")
    check_tools(body.get("tools"), body.get("tool_choice"), closed)
    check_messages(body["messages"], closed)
    check_markers(body)
    check_effort(body, closed)
    for path, sequence in each(body.get("stop_sequences"), "stop_sequences"):
        if not isinstance(sequence, str) or not sequence.strip():
            raise invalid(f"{path}: each stop sequence must contain non-whitespace")


def check_tools(tools: list[Any] | None, choice: Json | None, closed: bool) -> None:
    names = set()
    for path, tool in each(tools, "tools"):
        fields(tool, path, {}, {"type": str, "name": str, **MARKER})
        if tool.get("type") in (None, "custom") or "input_schema" in tool:
            fields(tool, path, {"name": str, "input_schema": dict}, TOOL_OPTIONS, closed)
            fields(tool, path, {}, {"type": ("custom",)})
            matches(tool["name"], f"{path}.name", "[a-zA-Z0-9_-]{1,128}")
            check_schema(tool["input_schema"], f"{path}.input_schema")
        else:
            matches(tool["type"], f"{path}.type", r"[a-z_]+_\d{8}|mcp_toolset|tool_search_tool_\w+")
        if tool.get("name") and tool["name"] in names:
            raise invalid("tools: Tool names must be unique.")
        names.add(tool.get("name"))
    if choice is not None:
        fields(choice, "tool_choice", {"type": ("auto", "any", "tool", "none")}, {"name": str})
        if choice["type"] == "tool" and (not choice.get("name") or choice["name"] not in names):
            raise invalid(f"tool_choice: Tool {choice.get('name')!r} not found in provided tools")


def check_schema(schema: Json, path: str) -> None:
    if schema.keys() & {"oneOf", "allOf", "anyOf"}:
        raise invalid(f"{path}: input_schema does not support oneOf, allOf, or anyOf at the top level")
    fields(schema, path, {"type": ("object",)}, {"properties": dict, "required": list})


def check_markers(body: Json) -> None:
    blocks = [*(body.get("tools") or []), *as_blocks(body.get("system"))]
    for message in body["messages"]:
        blocks += [part for block in as_blocks(message["content"]) for part in [*inner(block), block]]
    markers = [
        holder["cache_control"] for holder in [*blocks, body] if holder.get("cache_control") is not None
    ]
    for marker in markers:
        fields(marker, "cache_control", {"type": ("ephemeral",)}, {"ttl": ("5m", "1h")})
    if len(markers) > MAX_BREAKPOINTS:
        raise invalid(
            f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {len(markers)}."
        )
    lifetimes = [marker.get("ttl") or "5m" for marker in markers]
    if lifetimes != sorted(lifetimes):
        raise invalid("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block")


def check_effort(body: Json, closed: bool) -> None:
    efforts = ("low", "medium", "high", "xhigh", "max")
    fields(body.get("output_config") or {}, "output_config", {}, {"effort": efforts, "format": dict}, closed)
    thinking = body.get("thinking")
    if thinking is None:
        return
    kinds = ("adaptive", "enabled", "disabled", "between_tools")
    options: Shape = {"display": ("summarized", "omitted"), "budget_tokens": int}
    fields(thinking, "thinking", {"type": kinds}, options if closed else {"block_binding": dict}, closed)
    if thinking["type"] == "enabled":
        fields(thinking, "thinking", {"budget_tokens": int})
        at_least(thinking["budget_tokens"], "thinking.budget_tokens", MIN_THINKING_BUDGET)
        if closed and body.get("max_tokens") and body["max_tokens"] <= thinking["budget_tokens"]:
            raise invalid("`max_tokens` must be greater than `thinking.budget_tokens`.")


def whole(reply: Recording) -> Json:
    return {**reply.head, "content": reply.exchange.content, "usage": reply.exchange.usage}


def frames(event: Json, reply: Recording) -> Iterator[Json | str]:
    yield event
    if event["type"] == "message_start":
        yield {"type": "ping"}  # real streams have them, so a client must cope


def failure(error: ApiError) -> tuple[int, Json]:
    details = {"type": error.type, "message": error.message}
    return error.status, {"type": "error", "error": details, "request_id": f"req_{digest(error.message)}"}
