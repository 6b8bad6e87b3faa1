"""OpenAI's Responses API, without its storage: every request must carry the whole conversation."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mock_model.backend import ApiError, Json, as_blocks, invalid
from mock_model.exchange import Recording
from mock_model.prompt import text_tokens
from mock_model.streaming import delta_text
from mock_model.wire import openai_common as common
from mock_model.wire.shapes import CONTENT, NUMBER, Shape, at_least, each, fields, unchecked

NAME = "responses"
MIN_OUTPUT = 16
OPTIONS: Shape = {
    "instructions": str,
    "tools": list,
    "tool_choice": (str, dict),
    "stream": bool,
    "reasoning": dict,
    "max_output_tokens": int,
    "temperature": NUMBER,
    "top_p": NUMBER,
    "store": bool,
    "include": list,
    **unchecked(
        "access_programs background background_options client_metadata context_management conversation "
        "image max_tool_calls metadata moderation parallel_tool_calls previous_response_id prompt "
        "prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier service_tier "
        "storage_routing stream_options text top_logprobs truncation user"
    ),
}
INPUT_PARTS = ("input_text", "input_image", "input_file", "input_audio")
OTHER_ITEMS = re.compile(r"\w+_(call|output|request|response|tools)|compaction\w*")
AFTER_REASONING = re.compile(r"(?:msg|fc)_(\w+)_r\d+")  # the id says so, since the server remembers nothing
INCOMPLETE = {"refusal": "content_filter", **dict.fromkeys(common.CUT_SHORT, "max_output_tokens")}

failure = common.failure


def read(body: Json, headers: Mapping[str, str]) -> Json:
    fields(body, "", {"model": str, "input": CONTENT}, OPTIONS, closed=True)
    at_least(body.get("max_output_tokens"), "max_output_tokens", MIN_OUTPUT)
    for key in ("previous_response_id", "conversation"):
        if body.get(key):
            problem = f"{key}: not found. This server stores nothing: send the whole conversation as `input`."
            raise invalid(problem, "previous_response_not_found")
    reasoning = body.get("reasoning") or {}
    fields(reasoning, "reasoning", {}, {"effort": common.EFFORTS, "summary": ("auto", "concise", "detailed")})
    common.check_sampling(body, reasoning.get("effort"))
    request = {
        "origin": NAME,
        "model": body["model"],
        "max_tokens": body.get("max_output_tokens") or common.MAX_OUTPUT,
        "tools": list(read_tools(body.get("tools"))),
        "tool_choice": common.tool_choice(body.get("tool_choice")),
        "system": as_blocks(body.get("instructions")),
        "messages": [],
    }
    if reasoning and reasoning.get("effort") != "none":
        request["thinking"] = {
            "type": "adaptive",
            "display": "summarized" if reasoning.get("summary") else "omitted",
        }
    if not body["input"]:
        raise invalid("input: Field required", "missing_required_parameter")
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    for path, item in each(items, "input"):
        turn = read_item(item, path)
        if turn:
            common.add_turn(request, *turn)
    check_pairs(items)
    return request


def read_tools(tools: list[Any] | None) -> Iterator[Json]:
    for path, tool in each(tools, "tools"):
        fields(tool, path, {"type": str})
        if tool["type"] == "function":
            yield common.function_tool(tool, path)


def read_item(item: Any, path: str) -> tuple[str, list[Json]] | None:
    """The item's role and blocks, or None for one that belongs to a kind of tool that is never called."""
    fields(item, path, {}, {"type": str, "id": str})
    match item.get("type") or "message":
        case "message":
            fields(item, path, {"role": ("user", "assistant", "system", "developer"), "content": CONTENT})
            kinds = ("output_text", "refusal") if item["role"] == "assistant" else INPUT_PARTS
            return item["role"], common.content_blocks(item["content"], f"{path}.content", kinds)
        case "function_call":
            fields(item, path, {"call_id": str, "name": str, "arguments": str})
            return "assistant", [common.tool_use(item["call_id"], item["name"], item["arguments"])]
        case "function_call_output":
            fields(item, path, {"call_id": str, "output": CONTENT})
            output = item["output"]
            if isinstance(output, list):
                output = common.content_blocks(output, f"{path}.output", INPUT_PARTS)
            return "user", [{"type": "tool_result", "tool_use_id": item["call_id"], "content": output}]
        case "reasoning":
            fields(item, path, {"summary": list}, {"encrypted_content": str})
            if not item.get("encrypted_content"):
                problem = f"Item with id {item.get('id')!r} not found. Send its `encrypted_content` with it."
                raise ApiError(404, "not_found_error", problem)
            summary = common.content_blocks(item["summary"], f"{path}.summary", ("summary_text",))
            text = "".join(block["text"] for block in summary)
            return "assistant", [
                {"type": "thinking", "thinking": text, "signature": item["encrypted_content"]}
            ]
        case kind if OTHER_ITEMS.fullmatch(kind):
            return None
        case kind:
            raise invalid(f"{path}.type: Invalid value: {kind!r}", "invalid_value")


def check_pairs(items: list[Json]) -> None:
    ids, calls, answered = set(), set(), set()
    for item in items:
        id = item.get("id")
        if id:
            if id in ids:
                raise invalid(f"input: Duplicate item found with id {id}.")
            ids.add(id)
            found = AFTER_REASONING.fullmatch(id)
            needed = f"rs_{found[1]}_r0" if found else None
            if needed and needed not in ids:
                raise invalid(f"Item '{id}' was provided without its required 'reasoning' item: '{needed}'.")
        if item.get("type") == "function_call":
            calls.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            if item["call_id"] not in calls:
                raise invalid(f"No tool call found for function call output with call_id {item['call_id']}.")
            answered.add(item["call_id"])
    if calls - answered:
        raise invalid(f"No tool output found for function call {min(calls - answered)}.")


def whole(reply: Recording) -> Json:
    reason = INCOMPLETE.get(reply.head["stop_reason"])
    return {
        **envelope(reply, "incomplete" if reason else "completed"),
        "incomplete_details": reason and {"reason": reason},
        "output": [output_item(reply, index) for index in range(len(reply.exchange.content))],
        "usage": usage(reply),
    }


def frames(event: Json, reply: Recording) -> Iterator[Json | str]:
    for kind, details in stream_events(event, reply):
        yield {"type": f"response.{kind}", "sequence_number": next(reply.sequence), **details}


def stream_events(event: Json, reply: Recording) -> Iterator[tuple[str, Json]]:
    match event["type"]:
        case "message_start":
            yield "created", {"response": envelope(reply, "in_progress")}
            yield "in_progress", {"response": envelope(reply, "in_progress")}
        case "content_block_start":
            if event["index"]:
                yield from item_done(reply, event["index"] - 1)
            yield from item_added(reply, event["index"])
        case "content_block_delta" if delta_text(event):
            text = delta_text(event)
            yield from item_delta(reply, event["index"], text)
        case "message_stop":
            # An item is closed when the next opens or the reply ends: only then is it known to be whole.
            if reply.exchange.content:
                yield from item_done(reply, len(reply.exchange.content) - 1)
            response = whole(reply)
            yield response["status"], {"response": response}
        case "error":
            error = {"code": "server_error", "message": event["error"]["message"]}
            yield "failed", {"response": {**envelope(reply, "failed"), "error": error}}


def item_added(reply: Recording, index: int) -> Iterator[tuple[str, Json]]:
    item = {**output_item(reply, index), "status": "in_progress"}
    if item["type"] != "message":
        yield "output_item.added", {"output_index": index, "item": item}
        return
    yield "output_item.added", {"output_index": index, "item": {**item, "content": []}}
    yield "content_part.added", {**address(reply, index), "content_index": 0, "part": item["content"][0]}


def item_delta(reply: Recording, index: int, text: str) -> Iterator[tuple[str, Json]]:
    at = address(reply, index)
    match reply.exchange.content[index]["type"]:
        case "text":
            yield "output_text.delta", {**at, "content_index": 0, "delta": text, "logprobs": []}
        case "tool_use":
            yield "function_call_arguments.delta", {**at, "delta": text}
        case "thinking":
            if len(reply.deltas[index]) == 1:
                part = {"type": "summary_text", "text": ""}
                yield "reasoning_summary_part.added", {**at, "summary_index": 0, "part": part}
            yield "reasoning_summary_text.delta", {**at, "summary_index": 0, "delta": text}


def item_done(reply: Recording, index: int) -> Iterator[tuple[str, Json]]:
    item, at = output_item(reply, index), address(reply, index)
    match item:
        case {"content": [part]}:
            yield "output_text.done", {**at, "content_index": 0, "text": part["text"], "logprobs": []}
            yield "content_part.done", {**at, "content_index": 0, "part": part}
        case {"summary": [part]}:
            yield "reasoning_summary_text.done", {**at, "summary_index": 0, "text": part["text"]}
            yield "reasoning_summary_part.done", {**at, "summary_index": 0, "part": part}
        case {"arguments": arguments}:
            yield "function_call_arguments.done", {**at, "name": item["name"], "arguments": arguments}
    yield "output_item.done", {"output_index": index, "item": item}


def output_item(reply: Recording, index: int) -> Json:
    block, text = reply.exchange.content[index], reply.text(index)
    cut = index == len(reply.exchange.content) - 1 and reply.exchange.stop_reason in INCOMPLETE
    item = {"id": address(reply, index)["item_id"], "status": "incomplete" if cut else "completed"}
    if block["type"] == "tool_use":
        return {
            **item,
            "type": "function_call",
            "call_id": block["id"],
            "name": block["name"],
            "arguments": text,
        }
    if block["type"] == "thinking":
        summary = [{"type": "summary_text", "text": text}] if text else []
        return {**item, "type": "reasoning", "summary": summary, "encrypted_content": block.get("signature")}
    part = {"type": "output_text", "text": text, "annotations": []}
    return {**item, "type": "message", "role": "assistant", "content": [part]}


def address(reply: Recording, index: int) -> Json:
    content = reply.exchange.content
    kind = {"thinking": "rs", "tool_use": "fc"}.get(content[index]["type"], "msg")
    reasoned = "r" if content[0]["type"] == "thinking" else ""
    return {
        "item_id": f"{kind}_{reply.head['id'].removeprefix('msg_')}_{reasoned}{index}",
        "output_index": index,
    }


def envelope(reply: Recording, status: str) -> Json:
    body = reply.exchange.body
    return {
        "id": "resp_" + reply.head["id"].removeprefix("msg_"),
        "object": "response",
        "created_at": int(reply.exchange.arrived),
        "model": reply.head["model"],
        "status": status,
        "error": None,
        "incomplete_details": None,
        "output": [],
        "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
        "tool_choice": body.get("tool_choice") or "auto",
        "tools": body.get("tools") or [],
        "usage": None,
    }


def usage(reply: Recording) -> Json:
    total, cached, written = common.input_tokens(reply.exchange.usage)
    output = reply.exchange.usage["output_tokens"]
    reasoning = sum(text_tokens(block.get("thinking", "")) for block in reply.exchange.content)
    return {
        "input_tokens": total,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": total + output,
    }
