"""A whole agent: a model, one tool, and a loop."""

import os
import sys
from pathlib import Path

import anthropic
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam, ToolUseBlock

MODEL = os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6")
READ: ToolParam = {
    "name": "Read",
    "description": "Read a text file, given its relative path.",
    "input_schema": {"type": "object", "properties": {"file_path": {"type": "string"}}},
}


def show(text: str) -> None:
    plain = "".join(char for char in text if char.isprintable() or char in "\n\t")  # no escape codes
    print(plain.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def read(name: str) -> str:
    path = Path(os.path.realpath(name))  # with `..` and links followed
    if not path.is_relative_to(Path.cwd().resolve()):  # whatever we read is sent to the model
        raise ValueError(f"{name} is outside the project.")
    return path.read_text("utf-8-sig")


def answer(call: ToolUseBlock) -> ToolResultBlockParam:
    try:
        content, failed = read(str(call.input["file_path"])), False
    except (OSError, KeyError, ValueError) as error:
        content, failed = str(error), True
    show(f"* {call.name}({call.input.get('file_path')})\n  | {content[:70]!r}")
    return {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": failed}


def run(client: anthropic.Anthropic, messages: list[MessageParam]) -> None:
    while True:
        reply = client.messages.create(model=MODEL, max_tokens=16_000, tools=[READ], messages=messages)
        messages.append(reply.to_param())
        show("".join(block.text for block in reply.content if block.type == "text"))
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return
        messages.append({"role": "user", "content": [answer(call) for call in calls]})


def main() -> None:
    client = anthropic.Anthropic()
    messages: list[MessageParam] = []
    for prompt in sys.argv[1:] or iter(lambda: input("\n> ").strip(), ""):
        messages.append({"role": "user", "content": prompt})
        run(client, messages)


if __name__ == "__main__":
    main()
