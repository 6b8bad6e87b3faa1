"""What a question shows of a call. A tool with no preview of its own gives JSON, which is put in words."""

import json
import os
from collections.abc import Iterator

from minicoder.messages import Json
from minicoder.tool import Call, Tool


def preview(tool: Tool, call: Call) -> str:
    shown = tool.preview(call)
    arguments = dict(call.input)
    if tool.name == "Read":
        del arguments["file_path"]
        return f"Read {place(tool, call)}{which_lines(arguments)}"
    if tool.name in ("Grep", "Glob"):
        pattern = arguments.pop("pattern")
        arguments.pop("path", None)
        what = "lines" if tool.name == "Grep" else "file names"
        return "\n".join([f"Search {place(tool, call)} for {what} that match {pattern}", *rows(arguments)])
    if only_repeats(shown, arguments):
        return "\n".join(rows(arguments)) or "(no arguments)"
    return shown


def place(tool: Tool, call: Call) -> str:
    """With no link or `..` to hide where it really is."""
    return os.path.realpath(tool.access(call).target)


def which_lines(arguments: Json) -> str:
    if not arguments:
        return ""
    first = arguments.get("offset") or 1
    if "limit" in arguments:
        return f", {arguments['limit']} lines from line {first}"
    return f", from line {first}"


def only_repeats(shown: str, arguments: Json) -> bool:
    try:
        return bool(json.loads(shown) == arguments)
    except (ValueError, RecursionError):
        return False


def rows(arguments: Json) -> Iterator[str]:
    for name, value in arguments.items():
        yield from labelled(f"{name}:", value)


def labelled(label: str, value: object) -> Iterator[str]:
    """All that belongs to a value is indented, so no text in it can pass for another argument."""
    if isinstance(value, dict) and value:
        inner = list(rows(value))
    elif isinstance(value, list) and value:
        inner = []
        for item in value:
            inner += labelled("-", item)
    elif isinstance(value, str) and value.strip():
        inner = value.split("\n")
    else:
        inner = [json.dumps(value)]
    if len(inner) == 1 and not (value and isinstance(value, dict | list)):
        yield f"{label} {inner[0]}"
        return
    yield label
    for row in inner:
        yield f"  {row}"
