"""OpenAI's Chat Completions API, which most other model servers speak too."""

from collections.abc import Iterator, Mapping
from typing import Any

from mock_model.backend import ApiError, Json, as_blocks, invalid
from mock_model.exchange import Recording
from mock_model.streaming import delta_text
from mock_model.wire import openai_common as common
from mock_model.wire.shapes import CONTENT, NUMBER, Shape, at_least, each, expect, fields, unchecked

NAME = "chat"
OPTIONS: Shape = {
    "tools": list,
    "tool_choice": (str, dict),
    "stream": bool,
    "stream_options": dict,
    "stop": CONTENT,
    "max_tokens": int,
    "max_completion_tokens": int,
    "reasoning_effort": common.EFFORTS,
    "temperature": NUMBER,
    "top_p": NUMBER,
    **unchecked(
        "audio frequency_penalty function_call functions logit_bias logprobs metadata modalities moderation "
        "n parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_cache_options "
        "prompt_cache_retention response_format safety_identifier seed service_tier store top_logprobs "
        "user verbosity web_search_options"
    ),
}
PARTS = {"user": ("text", "image_url", "input_audio", "file"), "assistant": ("text", "refusal")}
FINISH = {"tool_use": "tool_calls", "refusal": "content_filter", **dict.fromkeys(common.CUT_SHORT, "length")}
TEXT_FIELDS = {"text": "content", "thinking": "reasoning_content"}

failure = common.failure


def read(body: Json, headers: Mapping[str, str]) -> Json:
    fields(body, "", {"model": str, "messages": list}, OPTIONS, closed=True)
    check_options(body)
    stop = [body["stop"]] if isinstance(body.get("stop"), str) else body.get("stop") or []
    for path, sequence in each(stop, "stop"):
        expect(sequence, path, str)
    request = {
        "origin": NAME,
        "model": body["model"],
        "max_tokens": body.get("max_completion_tokens") or body.get("max_tokens") or common.MAX_OUTPUT,
        "stop_sequences": stop,
        "tools": list(read_tools(body.get("tools"))),
        "tool_choice": common.tool_choice(body.get("tool_choice")),
        "system": [],
        "messages": [],
    }
    for path, message in each(body["messages"], "messages"):
        blocks = read_message(message, path)
        common.add_turn(request, "user" if message["role"] == "tool" else message["role"], blocks)
    check_pairs(body["messages"])
    return request


def check_options(body: Json) -> None:
    if not body["messages"]:
        raise invalid("messages: Expected an array with minimum length 1", "empty_array")
    if body.get("stream_options") is not None and not body.get("stream"):
        raise invalid("stream_options: only allowed when 'stream' is enabled")
    for key in ("max_tokens", "max_completion_tokens"):
        at_least(body.get(key), key, 1)
    model, effort = body["model"], body.get("reasoning_effort")
    version = common.gpt_version(model)
    common.check_sampling(body, effort)
    if version >= (5, 0) and body.get("max_tokens"):
        problem = "max_tokens: not supported with this model. Use 'max_completion_tokens' instead."
        raise invalid(problem, "unsupported_parameter")
    responses_only = version >= (6, 1) or (version >= (6, 0) and "astra" in model)
    if body.get("tools") and (responses_only or (version >= (5, 4) and common.reasons(model, effort))):
        raise invalid(
            f"tools: function tools with reasoning are not supported for {model} in /v1/chat/completions. "
            "Use /v1/responses instead."
        )


def read_tools(tools: list[Any] | None) -> Iterator[Json]:
    for path, tool in each(tools, "tools"):
        fields(tool, path, {"type": ("function", "custom")})
        fields(tool, path, {tool["type"]: dict})
        if tool["type"] == "function":
            yield common.function_tool(tool["function"], f"{path}.function")


def read_message(message: Any, path: str) -> list[Json]:
    roles = ("system", "developer", "user", "assistant", "tool")
    fields(message, path, {"role": roles}, {"content": CONTENT, "tool_calls": list, "reasoning_content": str})
    role = message["role"]
    if role != "assistant" or not (message.get("tool_calls") or message.get("refusal")):
        if message.get("tool_calls") == []:
            raise invalid(f"{path}.tool_calls: Expected an array with minimum length 1", "empty_array")
        fields(message, path, {"content": CONTENT})
    blocks = common.content_blocks(message.get("content"), f"{path}.content", PARTS.get(role, ("text",)))
    parts = as_blocks(message.get("content"))
    marks = [part["cache_control"] for part in parts if "cache_control" in part]  # as routers take them
    marker = {"cache_control": marks[-1]} if marks else {}
    if blocks:
        blocks[-1].update(marker)
    if role == "tool":
        fields(message, path, {"tool_call_id": str})
        text = "".join(block["text"] for block in blocks)
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text, **marker}]
    if role != "assistant":
        return blocks
    reasoning = message.get("reasoning_content")
    if reasoning is not None:
        blocks.insert(0, {"type": "thinking", "thinking": reasoning, "signature": ""})
    for where, call in each(message.get("tool_calls"), f"{path}.tool_calls"):
        fields(call, where, {"id": str, "type": ("function",), "function": dict})
        fields(call["function"], f"{where}.function", {"name": str, "arguments": str})
        blocks.append(common.tool_use(call["id"], call["function"]["name"], call["function"]["arguments"]))
    return blocks


def check_pairs(messages: list[Json]) -> None:
    waiting: set[str] = set()
    for path, message in each([*messages, {"role": "end"}], "messages"):
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                raise invalid(
                    f"{path}: messages with role 'tool' must be a response to a preceding message with "
                    f"'tool_calls'. No call is waiting for {message['tool_call_id']}."
                )
            waiting.remove(message["tool_call_id"])
        elif waiting:
            raise invalid(
                "An assistant message with 'tool_calls' must be followed by tool messages responding to "
                "each 'tool_call_id'. The following tool_call_ids did not have response messages: "
                + ", ".join(sorted(waiting))
            )
        elif message["role"] == "assistant":
            waiting = {call["id"] for call in message.get("tool_calls") or []}
            if len(waiting) < len(message.get("tool_calls") or []):
                raise invalid(f"{path}.tool_calls: ids must be unique")


def whole(reply: Recording) -> Json:
    message: Json = {"role": "assistant", "content": None, "refusal": None}
    for index, block in enumerate(reply.exchange.content):
        if block["type"] == "tool_use":
            message.setdefault("tool_calls", []).append(tool_call(block, reply.text(index)))
        elif block["type"] in TEXT_FIELDS:
            key = TEXT_FIELDS[block["type"]]
            message[key] = (message.get(key) or "") + reply.text(index)
    choice = {"index": 0, "message": message, "finish_reason": finish_reason(reply), "logprobs": None}
    return {**envelope(reply, "chat.completion"), "choices": [choice], "usage": usage(reply)}


def frames(event: Json, reply: Recording) -> Iterator[Json | str]:
    match event["type"]:
        case "message_start":
            yield chunk(reply, {"role": "assistant", "content": ""})
        case "content_block_start" if event["content_block"]["type"] == "tool_use":
            call = {"index": reply.calls - 1, **tool_call(event["content_block"], "")}
            yield chunk(reply, {"tool_calls": [call]})
        case "content_block_delta" if delta_text(event):
            text = delta_text(event)
            kind = reply.exchange.content[event["index"]]["type"]
            if kind == "tool_use":
                yield chunk(
                    reply, {"tool_calls": [{"index": reply.calls - 1, "function": {"arguments": text}}]}
                )
            elif kind in TEXT_FIELDS:
                yield chunk(reply, {TEXT_FIELDS[kind]: text})
        case "message_stop":
            yield chunk(reply, {}, finish_reason(reply))
            if (reply.exchange.body.get("stream_options") or {}).get("include_usage"):
                yield {**chunk(reply, {}), "choices": [], "usage": usage(reply)}
            yield "[DONE]"
        case "error":
            yield failure(ApiError(500, event["error"]["type"], event["error"]["message"]))[1]


def chunk(reply: Recording, delta: Json, finish: str | None = None) -> Json:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {**envelope(reply, "chat.completion.chunk"), "choices": [choice]}


def envelope(reply: Recording, kind: str) -> Json:
    id = "chatcmpl-" + reply.head["id"].removeprefix("msg_")
    return {"id": id, "object": kind, "created": int(reply.exchange.arrived), "model": reply.head["model"]}


def tool_call(block: Json, arguments: str) -> Json:
    return {
        "id": block["id"],
        "type": "function",
        "function": {"name": block["name"], "arguments": arguments},
    }


def finish_reason(reply: Recording) -> str:
    return FINISH.get(reply.head["stop_reason"], "stop")


def usage(reply: Recording) -> Json:
    prompt, cached, _ = common.input_tokens(reply.exchange.usage)
    output = reply.exchange.usage["output_tokens"]
    return {
        "prompt_tokens": prompt,
        "completion_tokens": output,
        "total_tokens": prompt + output,
        "prompt_tokens_details": {"cached_tokens": cached},
    }
