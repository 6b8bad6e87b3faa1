"""A coding agent."""

import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import anthropic

from minicoder.messages import Json
from minicoder.tool import Call, Result, Tool
from minicoder.tools.files import Files
from minicoder.tools.programs import program_tools

MODEL = os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6")
ROOT = Path.cwd().resolve()  # the project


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


def checked(tool: Tool, yes: bool) -> Tool:
    """The same tool, but it stays in the project, and anything more than reading needs a yes."""

    def run(call: Call) -> Result:
        access = tool.access(call)
        if access.kind != "run":
            inside(access.target)
        if access.kind != "read" and not yes and ask("Allow? [y/n]") != "y":
            raise ValueError("The user declined this call.")
        return tool.run(call)

    return replace(tool, run=run)


def answer(tools: list[Tool], call: Call) -> Json:
    result = Result(f"There is no tool named {call.name}.", is_error=True)
    for tool in tools:
        if tool.name == call.name:
            say(f"* {call.name}({call.input})")
            result = tool.attempt(call)
    say(f"  | {result.text[:70]!r}")
    return result.block(call.id)


def run(client: anthropic.Anthropic, tools: list[Tool], messages: list[Json]) -> None:
    while True:
        specs = [tool.spec() for tool in tools]
        body: Json = {"model": MODEL, "max_tokens": 16_000, "tools": specs, "messages": messages}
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
                results.append(answer(tools, Call(block["id"], block["name"], block["input"])))
        if not results:
            return
        messages.append({"role": "user", "content": results})


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--yes", action="store_true", help="allow every call")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    client = anthropic.Anthropic()
    tools = [checked(tool, options.yes) for tool in Files(ROOT).tools() + program_tools(ROOT)]
    messages: list[Json] = []
    for prompt in prompts(options.prompt):
        messages.append({"role": "user", "content": prompt})
        run(client, tools, messages)


if __name__ == "__main__":
    main()
