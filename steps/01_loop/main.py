"""A coding agent."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anthropic

Json = dict[str, Any]
MODEL = os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6")
ROOT = Path.cwd().resolve()  # the project
READ = {
    "name": "Read",
    "description": "Read a text file, given its relative path.",
    "input_schema": {"type": "object", "properties": {"file_path": {"type": "string"}}},
}


def say(words: str, end: str = "\n") -> None:
    """Print without control codes, with which a file could take over your terminal."""
    plain = "".join(char for char in words if char.isprintable() or char in "\n\t")
    print(plain.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding), end=end)


def ask(question: str) -> str:
    say(question, end=" ")
    sys.stdout.flush()
    return sys.stdin.readline().strip()


def prompts(given: str) -> Iterator[str]:
    """The one prompt that was given, or else whatever the user types, until an empty line."""
    if given:
        yield given
        return
    line = ask("\n>")
    while line:
        yield line
        line = ask("\n>")


def inside(name: str) -> Path:
    path = (ROOT / name).resolve()  # with every link and `..` followed
    if not path.is_relative_to(ROOT):
        raise ValueError(f"{name} is outside the project.")
    return path


def answer(call: Json) -> Json:
    """Run one call. A failure is a result too: the model reads it and tries again."""
    say(f"* {call['name']}({call['input']})")
    result = {"type": "tool_result", "tool_use_id": call["id"]}
    try:
        result["content"] = inside(call["input"]["file_path"]).read_text("utf-8-sig")
    except Exception as error:
        result["content"] = str(error)
        result["is_error"] = True
    say(f"  | {result['content'][:70]!r}")
    return result


def run(client: anthropic.Anthropic, messages: list[Json]) -> None:
    while True:
        body: Json = {"model": MODEL, "max_tokens": 16_000, "tools": [READ], "messages": messages}
        reply = client.messages.create(**body)
        if reply.stop_reason not in ("end_turn", "tool_use"):
            sys.exit(f"The reply ended with {reply.stop_reason}.")
        content: list[Json] = [block.to_dict() for block in reply.content]
        messages.append({"role": "assistant", "content": content})
        results = []
        for block in content:
            if block["type"] == "text":
                say(block["text"])
            if block["type"] == "tool_use":
                results.append(answer(block))
        if not results:
            return
        messages.append({"role": "user", "content": results})


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    client = anthropic.Anthropic()
    messages: list[Json] = []
    for prompt in prompts(options.prompt):
        messages.append({"role": "user", "content": prompt})
        run(client, messages)


if __name__ == "__main__":
    main()
