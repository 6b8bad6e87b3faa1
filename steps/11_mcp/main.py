"""A coding agent."""

import argparse
import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path
from typing import get_args

from minicoder.compaction.context import Context
from minicoder.compaction.spill import Spill
from minicoder.console import prompts, say
from minicoder.events import Events
from minicoder.history import History
from minicoder.hooks.points import hooked, with_stop_hooks
from minicoder.hooks.runner import Hooks
from minicoder.instructions import Instructions, skill_list, with_folder_rules
from minicoder.loop import Agent, Turn, run
from minicoder.mcp.client import started
from minicoder.mcp.tools import as_tool, clean, listed
from minicoder.messages import text
from minicoder.notes import Notes
from minicoder.permissions.guard import Guard
from minicoder.permissions.policy import Policy
from minicoder.permissions.rules import parse_rule
from minicoder.printer import Printer
from minicoder.prompt import system_prompt
from minicoder.recall import recalling, search
from minicoder.retry import retrying
from minicoder.session import Budget, Session, metered
from minicoder.settings import Mode, load_settings
from minicoder.streaming import anthropic_model
from minicoder.subagent import ROLE, agent_tool
from minicoder.tool import Tool
from minicoder.tools.files import Files
from minicoder.tools.programs import program_tools
from minicoder.transcript import open_history, project_folder
from minicoder.wrappers import wrapped

MODEL = os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6")
ROOT = Path.cwd().resolve()  # the project


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--continue", dest="resume", action="store_true")
    parser.add_argument("--max-turns", type=int, default=200)
    parser.add_argument("--max-budget-tokens", type=int)
    parser.add_argument("--permission-mode", choices=get_args(Mode))
    parser.add_argument("--allowedTools", nargs="+", action="extend", default=[], metavar="RULE")
    parser.add_argument("--trust-project", action="store_true", help="let it grant rights")
    parser.add_argument("--context-window", type=int, default=200_000, metavar="TOKENS")
    return parser.parse_args()


def load_policy(options: argparse.Namespace) -> Policy:
    settings = load_settings(ROOT, options.trust_project)
    settings.allow += [parse_rule(rule) for rule in options.allowedTools]
    settings.allow.append(parse_rule("Read(/spill/*)", project_folder(ROOT)))
    settings.mode = options.permission_mode or settings.mode
    return Policy(ROOT, settings)


async def mcp_tools(trusted: bool, stack: AsyncExitStack) -> list[Tool]:
    """A server that fails costs a message, and no more. `stack` stops the others at the end."""
    file = ROOT / ".mcp.json"
    if not file.exists():
        return []
    if not trusted:
        say(f"{file} would run this project's own programs, so it needs --trust-project.")
        return []
    tools = []
    for name, server in json.loads(file.read_bytes()).get("mcpServers", {}).items():
        log = project_folder(ROOT) / f"mcp-{clean(name)}.log"
        try:
            client = await stack.enter_async_context(started(server, ROOT, log))
            async with asyncio.timeout(30):
                await client.greet()
                specs = await listed(client.request, "tools/list", "tools")
            tools += [as_tool(name, spec, client.request) for spec in specs]
        except Exception as error:
            say(f"Going on without the MCP server {name}: {error!r}. See {log}")
    return tools


class Harness:
    """What the main agent and its children share, and how each of them is put together."""

    def __init__(self, options: argparse.Namespace, typed: list[str], foreign: list[Tool]) -> None:
        self.options = options
        self.typed = typed
        self.foreign = foreign
        self.policy = load_policy(options)
        self.hooks = Hooks(ROOT, self.policy.settings.hooks)
        self.budget = Budget(options.max_budget_tokens)
        self.model = metered(retrying(anthropic_model(MODEL)), self.budget)

    def main_session(self) -> Session:
        history = open_history(ROOT, self.options.resume)
        notes = Notes(ROOT)
        turn = self.turn(history, self.policy, [agent_tool(self.child_session), notes.tool()])
        turn = with_stop_hooks(turn, self.hooks)
        turn = recalling(turn, partial(search, notes))
        return Session(turn, self.budget, self.options.max_turns)

    def child_session(self, mode: Mode) -> Session:
        """A child has an empty history, no more rights than we have, and the same purse."""
        turn = self.turn(History(), self.policy.child(mode), [], ROLE)
        return Session(turn, self.budget, self.options.max_turns)

    def turn(self, history: History, policy: Policy, more: list[Tool], role: str = "") -> Turn:
        instructions = Instructions(ROOT)
        system = system_prompt(ROOT, instructions.at_start(), skill_list(ROOT))
        window = self.options.context_window
        tools = [with_folder_rules(tool, instructions) for tool in Files(ROOT, window).tools()]
        tools += program_tools(ROOT, policy.visible) + more + self.foreign
        guard = Guard(policy, self.model, self.typed)
        spill = Spill(project_folder(ROOT) / "spill", window)
        hooks = partial(hooked, hooks=self.hooks)
        tools = [wrapped(tool, spill=spill.wrap, guard=guard.wrap, hooks=hooks) for tool in tools]
        context = Context(history, window, self.model, keep=lambda: instructions.added)
        agent = Agent(context.wrap(self.model), f"{system}\n\n{role}", tools)
        return partial(run, agent, history)


async def show(events: Events, printer: Printer) -> None:
    async for event in events:
        printer.show(event)


def main() -> None:
    options = parse_options()
    printer = Printer()
    typed: list[str] = []
    servers = AsyncExitStack()
    with asyncio.Runner() as runner, ExitStack() as at_the_end:
        at_the_end.callback(lambda: runner.run(servers.aclose()))
        foreign = runner.run(mcp_tools(options.trust_project, servers))
        session = Harness(options, typed, foreign).main_session()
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
