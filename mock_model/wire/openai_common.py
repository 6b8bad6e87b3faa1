"""What OpenAI's two protocols share: error bodies, function tools and content parts."""

import re
from typing import Any

from pydantic_core import from_json

from mock_model.backend import ApiError, Json, as_blocks, invalid
from mock_model.wire.shapes import each, expect, fields, matches

MAX_OUTPUT = 128_000
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
CUT_SHORT = ("max_tokens", "model_context_window_exceeded")
CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded", 529: "server_is_overloaded"}


def failure(error: ApiError) -> tuple[int, Json]:
    message, kind = error.message, "server_error" if error.status >= 500 else "invalid_request_error"
    sizes = re.match(r"prompt is too long: (\d+) tokens > (\d+)", message)
    if sizes:
        message = (
            f"This model's maximum context length is {sizes[2]} tokens. "
            f"However, your messages resulted in {sizes[1]} tokens."
        )
    if error.code == "invalid_encrypted_content":
        message = "The encrypted content of a reasoning item could not be verified."
    param = re.match(r"([\w.]+): ", message)
    details = {
        "message": message,
        "type": "requests" if error.status == 429 else kind,
        "param": param and param[1],
        "code": error.code or CODES.get(error.status),
    }
    return 503 if error.status == 529 else error.status, {"error": details}


def gpt_version(model: str) -> tuple[int, int]:
    """(0, 0) for other names: a compatible server has none of the rules of OpenAI's own models."""
    found = re.match(r"gpt-(\d{1,2})(?:\.(\d{1,2}))?", model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def reasons(model: str, effort: str | None) -> bool:
    return gpt_version(model) >= (5, 5) if effort is None else effort != "none"


def check_sampling(body: Json, effort: str | None) -> None:
    if gpt_version(body["model"]) >= (5, 0) and reasons(body["model"], effort):
        for key in ("temperature", "top_p"):
            if body.get(key) not in (None, 1):
                raise invalid(
                    f"{key}: not supported with this model when it reasons", "unsupported_parameter"
                )


def function_tool(function: Any, path: str) -> Json:
    fields(function, path, {"name": str}, {"description": str, "parameters": dict, "strict": bool})
    matches(function["name"], f"{path}.name", "[a-zA-Z0-9_-]{1,64}")
    schema = function.get("parameters") or {"type": "object", "properties": {}}
    if schema.keys() & {"oneOf", "allOf", "anyOf"}:
        problem = f"{path}.parameters: the schema may not have oneOf, allOf or anyOf at the top level"
        raise invalid(problem, "invalid_function_parameters")
    fields(schema, f"{path}.parameters", {"type": ("object",)}, {"properties": dict, "required": list})
    return {
        "name": function["name"],
        "description": function.get("description") or "",
        "input_schema": schema,
    }


def tool_choice(choice: str | Json | None) -> Json:
    match choice:
        case {"name": str(name)} | {"function": {"name": str(name)}}:
            return {"type": "tool", "name": name}
        case str():
            expect(choice, "tool_choice", ("auto", "none", "required"))
            return {"type": "any" if choice == "required" else choice}
    return {"type": "auto"}


def tool_use(id: str, name: str, arguments: str) -> Json:
    try:
        parsed = from_json(arguments)
    except ValueError:
        parsed = {}  # OpenAI takes back whatever it wrote, even arguments that were cut short
    return {"type": "tool_use", "id": id, "name": name, "input": parsed if isinstance(parsed, dict) else {}}


def content_blocks(content: str | list[Any] | None, path: str, kinds: tuple[str, ...]) -> list[Json]:
    if isinstance(content, str):
        return as_blocks(content)
    blocks = []
    for where, part in each(content, path):
        fields(part, where, {"type": kinds})
        if part["type"].endswith("text") or part["type"] == "refusal":
            key = "refusal" if part["type"] == "refusal" else "text"
            fields(part, where, {key: str})
            blocks += as_blocks(part[key])
        else:
            blocks.append(attachment(part))
    return blocks


def attachment(part: Json) -> Json:
    match part:
        case {"image_url": str(url)} | {"image_url": {"url": str(url)}}:
            inline = re.match(r"data:([\w/+.-]+);base64,", url)
            if inline:
                source = {"type": "base64", "media_type": inline[1], "data": url[inline.end() :]}
                return {"type": "image", "source": source}
            return {"type": "image", "source": {"type": "url", "url": url}}
    return {"type": "text", "text": f"[{part['type']}]"}


def add_turn(request: Json, role: str, blocks: list[Json]) -> None:
    """Instructions ahead of the conversation are the system prompt; items of one role make one message."""
    messages = request["messages"]
    role = "system" if role == "developer" else role
    if role == "system" and not messages:
        request["system"] += blocks
    elif messages and messages[-1]["role"] == role:
        messages[-1]["content"] += blocks
    else:
        messages.append({"role": role, "content": blocks})


def input_tokens(usage: Json) -> tuple[int, int, int]:
    """In all, read from the cache, and written to it. Unlike Anthropic's, OpenAI's total includes both."""
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    return usage["input_tokens"] + read + written, read, written
