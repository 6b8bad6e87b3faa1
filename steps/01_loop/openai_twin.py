"""The same agent on OpenAI's Responses API. The field names change; the loop does not."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import openai
from openai.types.responses import FunctionToolParam, ResponseFunctionToolCall

MODEL = os.environ.get("MINICODER_MODEL", "gpt-6.2-sol")
READ: FunctionToolParam = {
    "type": "function",
    "name": "Read",
    "description": "Read a text file, given its relative path.",
    "parameters": {"type": "object", "properties": {"file_path": {"type": "string"}}},
    "strict": False,
}


def show(text: str) -> None:
    plain = "".join(char for char in text if char.isprintable() or char in "\n\t")  # no escape codes
    print(plain.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def read(name: str) -> str:
    path = Path(os.path.realpath(name))  # with `..` and links followed
    if not path.is_relative_to(Path.cwd().resolve()):  # whatever we read is sent to the model
        raise ValueError(f"{name} is outside the project.")
    return path.read_text("utf-8-sig")


def answer(call: ResponseFunctionToolCall) -> dict[str, str]:
    try:
        output = read(str(json.loads(call.arguments)["file_path"]))
    except (OSError, KeyError, ValueError) as error:
        output = f"Error: {error}"
    show(f"* {call.name}({call.arguments})\n  | {output[:70]!r}")
    return {"type": "function_call_output", "call_id": call.call_id, "output": output}


def run(client: openai.OpenAI, items: list[Any]) -> None:
    while True:
        reply = client.responses.create(model=MODEL, tools=[READ], input=items, store=False)
        items += reply.output
        show(reply.output_text)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return
        items += [answer(call) for call in calls]


def main() -> None:
    client = openai.OpenAI()
    items: list[Any] = []
    for prompt in sys.argv[1:] or iter(lambda: input("\n> ").strip(), ""):
        items.append({"role": "user", "content": prompt})
        run(client, items)


if __name__ == "__main__":
    main()
