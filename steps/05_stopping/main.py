"""Chapter 5: an agent that recovers, says why it stopped, and can be resumed."""

import argparse
import asyncio
import os
import sys
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path

from minicoder.budget import Budget, metered
from minicoder.console import confined, confirmed, prompts, say
from minicoder.instructions import Instructions, user_folder, with_folder_rules
from minicoder.loop import Agent, run
from minicoder.model import DEFAULT_MODEL
from minicoder.printer import Printer
from minicoder.prompt import system_prompt
from minicoder.providers.anthropic import anthropic_model
from minicoder.recovery import retrying, shedding_thinking
from minicoder.session import Session
from minicoder.skills.listing import find_skills, listing
from minicoder.tools.files import file_tools
from minicoder.tools.search import search_tools
from minicoder.tools.shell import bash_tool
from minicoder.transcript import Transcript, choose


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--model", default=os.environ.get("MINICODER_MODEL", DEFAULT_MODEL))
    parser.add_argument("--yes", action="store_true", help="write and run without asking")
    parser.add_argument("--thinking", action="store_true", help="show the model's reasoning")
    parser.add_argument("--continue", dest="resume", action="store_const", const="", help="the latest one")
    parser.add_argument("--resume", metavar="ID", help="go on with an earlier conversation")
    parser.add_argument("--max-turns", type=int)
    parser.add_argument("--max-budget-tokens", type=int)
    parser.add_argument("--max-budget-usd", type=float)
    return parser.parse_args()


def assemble(options: argparse.Namespace) -> tuple[Session, Transcript]:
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
    transcript = Transcript(choose(root, options.resume), options.model, system, warn=say)
    history, budget = transcript.history, Budget(options.max_budget_tokens, options.max_budget_usd)
    budget.require_price(options.model)
    model = metered(retrying(anthropic_model(options.model)), budget)
    agent = Agent(shedding_thinking(model, history), transcript.system, tools)
    return Session(partial(run, agent, history), budget, options.max_turns), transcript


async def answer(session: Session, prompt: str, printer: Printer) -> None:
    async with aclosing(session.send(prompt)) as events:
        async for event in events:
            printer.show(event)


def main() -> int:
    options = parse()
    try:
        session, transcript = assemble(options)
    except ValueError as error:
        say(str(error))
        return 2
    printer = Printer(options.thinking)
    with asyncio.Runner() as runner, suppress(KeyboardInterrupt):
        for prompt in prompts(options.prompt):
            try:
                runner.run(answer(session, prompt, printer))
            except KeyboardInterrupt:  # Ctrl+C made the runner cancel `answer`, and the loop has cleaned up
                printer.show(session.stopped)
    if session.stopped.reason != "finished" and transcript.path.exists():
        say(f"To go on: --continue, or --resume {transcript.path.stem[:8]}")
    return int(bool(options.prompt) and session.stopped.reason != "finished")


if __name__ == "__main__":
    sys.exit(main())
