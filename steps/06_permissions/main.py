"""A coding agent."""

import argparse
import asyncio
import os
import sys
from functools import partial
from pathlib import Path
from typing import get_args

from minicoder.console import prompts
from minicoder.events import Events
from minicoder.instructions import Instructions, skill_list, with_folder_rules
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.permissions.guard import Guard
from minicoder.permissions.policy import Policy
from minicoder.permissions.rules import parse_rule
from minicoder.printer import Printer
from minicoder.prompt import system_prompt
from minicoder.retry import retrying
from minicoder.session import Session
from minicoder.settings import Mode, load_settings
from minicoder.streaming import anthropic_model
from minicoder.tool import Tool
from minicoder.tools.files import Files
from minicoder.tools.programs import program_tools
from minicoder.transcript import open_history

MODEL = os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6")
ROOT = Path.cwd().resolve()  # the project


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--continue", dest="resume", action="store_true")
    parser.add_argument("--max-turns", type=int, default=200)
    parser.add_argument("--permission-mode", choices=get_args(Mode))
    parser.add_argument("--allowedTools", nargs="+", action="extend", default=[], metavar="RULE")
    parser.add_argument("--trust-project", action="store_true", help="let it grant rights")
    return parser.parse_args()


def load_policy(options: argparse.Namespace) -> Policy:
    settings = load_settings(ROOT, options.trust_project)
    settings.allow += [parse_rule(rule) for rule in options.allowedTools]
    settings.mode = options.permission_mode or settings.mode
    return Policy(ROOT, settings)


def make_tools(guard: Guard, instructions: Instructions) -> list[Tool]:
    tools = [with_folder_rules(tool, instructions) for tool in Files(ROOT).tools()]
    tools += program_tools(ROOT, guard.policy.visible)
    return [guard.wrap(tool) for tool in tools]


def make_session(options: argparse.Namespace, typed: list[str]) -> Session:
    instructions = Instructions(ROOT)
    system = system_prompt(ROOT, instructions.at_start(), skill_list(ROOT))
    model = retrying(anthropic_model(MODEL))
    guard = Guard(load_policy(options), model, typed)
    agent = Agent(model, system, make_tools(guard, instructions))
    return Session(partial(run, agent, open_history(ROOT, options.resume)), options.max_turns)


async def show(events: Events, printer: Printer) -> None:
    async for event in events:
        printer.show(event)


def main() -> None:
    options = parse_options()
    printer = Printer()
    typed: list[str] = []
    session = make_session(options, typed)
    with asyncio.Runner() as runner:
        for prompt in prompts(options.prompt):
            typed.append(prompt)
            try:
                runner.run(show(session.send([text(prompt)]), printer))
            except (KeyboardInterrupt, asyncio.CancelledError):  # the loop has cleaned up
                printer.show(session.stopped)
    if options.prompt and session.stopped.reason != "finished":
        sys.exit("To go on, add --continue.")


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, KeyboardInterrupt) as error:
        sys.exit(str(error))
