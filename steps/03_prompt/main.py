"""A coding agent."""

import argparse
import os
import sys
from pathlib import Path

import anthropic

from minicoder.console import checked, prompts, say, show_result
from minicoder.history import History
from minicoder.instructions import Instructions, skill_list, with_folder_rules
from minicoder.messages import Json, text, text_of
from minicoder.model import Request, request_body
from minicoder.prompt import system_prompt
from minicoder.tool import Call, Result, Tool
from minicoder.tools.files import Files
from minicoder.tools.programs import program_tools

MODEL = os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6")
ROOT = Path.cwd().resolve()  # the project


def answer(tools: list[Tool], call: Call) -> Json:
    result = Result(f"There is no tool named {call.name}.", is_error=True)
    for tool in tools:
        if tool.name == call.name:
            say(f"* {tool.title(call)}")
            result = tool.attempt(call)
    show_result(result)
    return result.block(call.id)


def run(client: anthropic.Anthropic, system: str, tools: list[Tool], history: History) -> None:
    request = Request(system, tools, history.messages)
    while True:
        body = request_body(MODEL, request)
        reply = client.messages.create(**body)
        say(f"[{reply.usage.cache_read_input_tokens} tokens came from the cache]")
        if reply.stop_reason not in ("end_turn", "tool_use"):
            sys.exit(f"The reply ended with {reply.stop_reason}.")
        content: list[Json] = [block.to_dict() for block in reply.content]
        history.add("assistant", content)
        say(text_of(content))
        results = []
        for block in content:
            if block["type"] == "tool_use":
                results.append(answer(tools, Call(block["id"], block["name"], block["input"])))
        if not results:
            return
        history.add("user", results)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--yes", action="store_true", help="allow every call")
    return parser.parse_args()


def make_tools(options: argparse.Namespace, instructions: Instructions) -> list[Tool]:
    tools = [with_folder_rules(tool, instructions) for tool in Files(ROOT).tools()]
    tools += program_tools(ROOT)
    return [checked(tool, ROOT, options.yes) for tool in tools]


def main() -> None:
    options = parse_options()
    client = anthropic.Anthropic()
    instructions = Instructions(ROOT)
    system = system_prompt(ROOT, instructions.at_start(), skill_list(ROOT))
    tools = make_tools(options, instructions)
    history = History()
    for prompt in prompts(options.prompt):
        history.add("user", [text(prompt)])
        run(client, system, tools, history)


if __name__ == "__main__":
    main()
