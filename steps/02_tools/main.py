"""Chapter 2: an agent that reads, searches, edits and runs."""

import argparse
import asyncio
import os
from pathlib import Path

from anthropic import AsyncAnthropic

from minicoder.console import confined, confirmed, prompts
from minicoder.loop import Agent, run
from minicoder.messages import Message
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
    tools = [*file_tools(root), bash_tool(root), *search_tools(root)]
    if not options.yes:
        tools = [confirmed(tool) for tool in tools]
    tools = [confined(tool, root) for tool in tools]
    return Agent(AsyncAnthropic(), options.model, "You are a coding agent.", tools)


async def main() -> None:
    options = parse()
    agent = assemble(options)
    messages: list[Message] = []
    for prompt in prompts(options.prompt):
        await run(agent, messages, prompt)


if __name__ == "__main__":
    asyncio.run(main())
