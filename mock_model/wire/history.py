"""The Messages API's rules for content: well-formed blocks, and a result for every tool call."""

from itertools import groupby
from typing import Any

from mock_model.backend import Json, as_blocks, invalid
from mock_model.wire.shapes import CONTENT, Shape, each, expect, fields, matches, unchecked

MARKER: Shape = {"cache_control": dict}
BLOCKS: dict[str, tuple[Shape, Shape]] = {  # required and optional fields
    "text": ({"text": str}, {**MARKER, "citations": list}),
    "image": ({"source": dict}, {**MARKER, **unchecked("transformations")}),
    "document": ({"source": dict}, {**MARKER, **unchecked("citations context title")}),
    "thinking": ({"thinking": str, "signature": str}, {}),
    "redacted_thinking": ({"data": str}, {}),
    "tool_use": ({"id": str, "name": str, "input": dict}, {**MARKER, **unchecked("caller toolset_name")}),
    "tool_result": (
        {"tool_use_id": str},
        {**MARKER, "content": CONTENT, "is_error": bool, **unchecked("status toolset_name")},
    ),
}
SERVER_BLOCKS = (
    *("server_tool_use", "web_search_tool_result", "web_fetch_tool_result", "tool_search_tool_result"),
    *("code_execution_tool_result", "bash_code_execution_tool_result", "mcp_tool_use", "mcp_tool_result"),
    *("text_editor_code_execution_tool_result", "compaction"),
)
ALLOWED = {
    "system": ("text", "tool_addition", "tool_removal"),
    "user": ("text", "image", "document", "search_result", "tool_result", "container_upload"),
    "assistant": ("text", "thinking", "redacted_thinking", "tool_use", *SERVER_BLOCKS),
    "tool_result": ("text", "image", "document", "search_result", "tool_reference"),
}
IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")
ID = "[a-zA-Z0-9_-]+"


def check_messages(messages: list[Any], closed: bool) -> None:
    if not messages:
        raise invalid("messages: at least one message is required")
    previous = None
    for path, message in each(messages, "messages"):
        fields(message, path, {"role": ("user", "assistant", "system"), "content": CONTENT}, closed=closed)
        role = message["role"]
        if role == "system" and previous not in ("user", "system"):
            raise invalid(f"{path}: a system message must follow a user turn; use the top-level `system`")
        may_be_empty = (role == "assistant" and message is messages[-1]) or (role == "system" and not closed)
        if not message["content"] and not may_be_empty:
            raise invalid(
                f"{path}: all messages must have non-empty content "
                "except for the optional final assistant message"
            )
        check_content(as_blocks(message["content"]), f"{path}.content", role)
        previous = role
    check_pairs(messages)


def check_content(content: object, path: str, holder: str) -> None:
    for where, block in each(content, path):
        fields(block, where, {"type": ALLOWED[holder]}, MARKER)
        if block["type"] in BLOCKS:
            required, optional = BLOCKS[block["type"]]
            fields(block, where, {"type": str, **required}, optional, closed=True)
        match block:
            case {"type": "text", "text": ""}:
                raise invalid(f"{where}: text content blocks must be non-empty")
            case {"type": "text", "text": text} if text.isspace():
                raise invalid(f"{where}: text content blocks must contain non-whitespace text")
            case {"type": "image", "source": {"type": "base64"} as source}:
                expect(source.get("media_type"), f"{where}.source.media_type", IMAGE_TYPES)
            case {"type": "tool_use"}:
                matches(block["id"], f"{where}.id", ID)
            case {"type": "tool_result"}:
                matches(block["tool_use_id"], f"{where}.tool_use_id", ID)
                check_content(block.get("content"), f"{where}.content", "tool_result")
                if block.get("is_error") and not block.get("content"):
                    raise invalid(f"{where}: content cannot be empty if `is_error` is true")


def check_pairs(messages: list[Json]) -> None:
    """Every call is answered once, at the head of the next turn. Messages of one role make one turn."""
    used: set[str] = set()
    waiting: dict[str, int] = {}  # unanswered call ids, and the message that made each
    for role, turn in groupby(enumerate(messages), key=lambda pair: pair[1]["role"]):
        answered: set[str] = set()
        blocks = [(i, j, block) for i, each in turn for j, block in enumerate(as_blocks(each["content"]))]
        for i, j, block in blocks:
            path = f"messages.{i}.content.{j}"
            if block["type"] == "tool_result":
                check_result(block["tool_use_id"], path, waiting, answered)
            elif role != "assistant":
                check_answered(waiting)
            elif block["type"] == "tool_use":
                if block["id"] in used:
                    raise invalid(f"{path}: `tool_use` ids must be unique")
                used.add(block["id"])
                waiting[block["id"]] = i
        if role != "assistant":
            check_answered(waiting)
    check_answered(waiting)


def check_result(id: str, path: str, waiting: dict[str, int], answered: set[str]) -> None:
    if id in answered:
        raise invalid(
            f"{path}: each tool_use must have a single result. "
            f"Found multiple `tool_result` blocks with id: {id}"
        )
    if id not in waiting:
        raise invalid(
            f"{path}: unexpected `tool_use_id` found in `tool_result` blocks: {id}. Each `tool_result` "
            "block must have a corresponding `tool_use` block in the previous message."
        )
    del waiting[id]
    answered.add(id)


def check_answered(waiting: dict[str, int]) -> None:
    if waiting:
        raise invalid(
            f"messages.{min(waiting.values())}: `tool_use` ids were found without `tool_result` blocks "
            f"immediately after: {', '.join(waiting)}. Each `tool_use` block must have a corresponding "
            "`tool_result` block in the next message."
        )
