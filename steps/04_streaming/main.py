"""A coding agent."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

from minicoder.console import checked, prompts
from minicoder.events import Events
from minicoder.history import History
from minicoder.instructions import Instructions, skill_list, with_folder_rules
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.model import ModelError
from minicoder.printer import Printer
from minicoder.prompt import system_prompt
from minicoder.streaming import anthropic_model
from minicoder.tool import Tool
from minicoder.tools.files import Files
from minicoder.tools.programs import program_tools

MODEL = os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6")
ROOT = Path.cwd().resolve()  # the project


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--yes", action="store_true", help="allow every call")
    return parser.parse_args()


def make_tools(options: argparse.Namespace, instructions: Instructions) -> list[Tool]:
    tools = [with_folder_rules(tool, instructions) for tool in Files(ROOT).tools()]
    tools += program_tools(ROOT)
    return [checked(tool, ROOT, options.yes) for tool in tools]


async def show(events: Events, printer: Printer) -> None:
    async for event in events:
        printer.show(event)
    printer.line("", end="")


def main() -> None:
    options = parse_options()
    instructions = Instructions(ROOT)
    system = system_prompt(ROOT, instructions.at_start(), skill_list(ROOT))
    agent = Agent(anthropic_model(MODEL), system, make_tools(options, instructions))
    history = History()
    with asyncio.Runner() as runner:
        for prompt in prompts(options.prompt):
            runner.run(show(run(agent, history, [text(prompt)]), Printer()))


if __name__ == "__main__":
    try:
        main()
    except (ModelError, KeyboardInterrupt, asyncio.CancelledError) as error:
        sys.exit(str(error))
