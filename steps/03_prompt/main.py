"""Chapter 3: an agent that knows where it is and follows the project's rules."""

import argparse
import asyncio
import os
from pathlib import Path

from anthropic import AsyncAnthropic

from minicoder.console import confined, confirmed, prompts, say
from minicoder.instructions import Instructions, user_folder, with_folder_rules
from minicoder.loop import Agent, run
from minicoder.messages import Message
from minicoder.prompt import system_prompt
from minicoder.skills.listing import find_skills, listing
from minicoder.tools.files import file_tools
from minicoder.tools.search import search_tools
from minicoder.tools.shell import bash_tool


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--model", default=os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6"))
    parser.add_argument("--yes", action="store_true", help="write and run without asking")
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
    return Agent(AsyncAnthropic(), options.model, system, tools)


async def main() -> None:
    options = parse()
    agent = assemble(options)
    messages: list[Message] = []
    for prompt in prompts(options.prompt):
        await run(agent, messages, prompt)


if __name__ == "__main__":
    asyncio.run(main())
