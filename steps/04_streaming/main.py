"""Chapter 4: an agent that starts its tools while the model is still speaking."""

import argparse
import asyncio
import os
from pathlib import Path

from minicoder.console import confined, confirmed, prompts, say
from minicoder.instructions import Instructions, user_folder, with_folder_rules
from minicoder.loop import Agent, run
from minicoder.messages import Message, text
from minicoder.model import DEFAULT_MODEL
from minicoder.printer import Printer
from minicoder.prompt import system_prompt
from minicoder.providers.anthropic import anthropic_model
from minicoder.skills.listing import find_skills, listing
from minicoder.tools.files import file_tools
from minicoder.tools.search import search_tools
from minicoder.tools.shell import bash_tool


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--model", default=os.environ.get("MINICODER_MODEL", DEFAULT_MODEL))
    parser.add_argument("--yes", action="store_true", help="write and run without asking")
    parser.add_argument("--thinking", action="store_true", help="show the model's reasoning")
    return parser.parse_args()


def assemble(options: argparse.Namespace) -> Agent:
    root = Path.cwd()
    instructions = Instructions(root, warn=say)
    skills = find_skills(root / ".claude", user_folder(), warn=say)
    mode = "" if options.yes else "The user confirms every write and every command."
    system = system_prompt(root, instructions.at_start(), listing(skills.values()), mode)
    files = [with_folder_rules(tool, instructions) for tool in file_tools(root)]
    tools = [*files, bash_tool(root), *search_tools(root)]
    if not options.yes:
        tools = [confirmed(tool) for tool in tools]
    tools = [confined(tool, root, library=user_folder() / "skills") for tool in tools]
    return Agent(anthropic_model(options.model), system, tools)


async def main() -> None:
    options = parse()
    agent, printer = assemble(options), Printer(options.thinking)
    messages: list[Message] = []
    for prompt in prompts(options.prompt):
        async for event in run(agent, messages, [text(prompt)]):
            printer.show(event)


if __name__ == "__main__":
    asyncio.run(main())
