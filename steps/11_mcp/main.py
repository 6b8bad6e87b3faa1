"""Chapter 11: an agent with tools that other programs provide."""

import argparse
import asyncio
import os
import sys
from contextlib import AsyncExitStack, aclosing, suppress
from functools import partial
from pathlib import Path

from minicoder.agents.subagent import Children, Spec
from minicoder.budget import Budget, metered
from minicoder.compaction.context import Context, compacting
from minicoder.compaction.spill import spill_limit, spilling
from minicoder.console import prompts, say
from minicoder.events import Event, ToolStarted
from minicoder.folders import project_folder, state_folder
from minicoder.history import History
from minicoder.hooks.calls import deputy, hooked
from minicoder.hooks.command import command_runner
from minicoder.hooks.config import read_hooks
from minicoder.hooks.dispatch import Hooks
from minicoder.hooks.turns import with_prompt_hooks, with_stop_hooks
from minicoder.index import Index
from minicoder.instructions import Instructions, user_folder, with_folder_rules
from minicoder.loop import Agent, Turn, run
from minicoder.mcp.config import read_servers
from minicoder.mcp.connection import connect
from minicoder.mcp.tools import server_tools
from minicoder.memory.notes import memory_tool
from minicoder.memory.recall import recalling
from minicoder.messages import reminder
from minicoder.model import DEFAULT_MODEL
from minicoder.permissions.guard import Audit, guarded
from minicoder.permissions.policy import MODES, Policy
from minicoder.printer import Printer
from minicoder.process import Output
from minicoder.prompt import system_prompt
from minicoder.providers.anthropic import anthropic_model
from minicoder.question import nobody, on_console
from minicoder.recovery import retrying, shedding_thinking
from minicoder.session import Session
from minicoder.settings import load_settings, parse_rules
from minicoder.skills.listing import find_skills, listing
from minicoder.tool import Call, Tool
from minicoder.tools.files import file_tools
from minicoder.tools.search import search_tools
from minicoder.tools.shell import bash_tool, find_shell
from minicoder.transcript import Transcript, choose


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", help="leave it out to chat")
    parser.add_argument("--model", default=os.environ.get("MINICODER_MODEL", DEFAULT_MODEL))
    parser.add_argument("--thinking", action="store_true", help="show the model's reasoning")
    parser.add_argument("--continue", dest="resume", action="store_const", const="", help="the latest one")
    parser.add_argument("--resume", metavar="ID", help="go on with an earlier conversation")
    parser.add_argument("--max-turns", type=int)
    parser.add_argument("--max-budget-tokens", type=int)
    parser.add_argument("--max-budget-usd", type=float)
    parser.add_argument("--permission-mode", choices=MODES)
    parser.add_argument("--allowedTools", nargs="+", action="extend", default=[], metavar="RULE")
    parser.add_argument("--disallowedTools", nargs="+", action="extend", default=[], metavar="RULE")
    parser.add_argument("--trust-project", action="store_true", help="let its settings grant rights")
    parser.add_argument("--context-window", type=int, default=200_000, metavar="TOKENS")
    return parser.parse_args()


def load_policy(root: Path, options: argparse.Namespace) -> Policy:
    settings = load_settings(root, options.trust_project, state_folder())
    settings.allow += parse_rules(" ".join(options.allowedTools))
    settings.deny += parse_rules(" ".join(options.disallowedTools))
    settings.mode = options.permission_mode or settings.mode
    for line in [*settings.warnings, *(f"Ignored without --trust-project: {s}" for s in settings.held_back)]:
        say(line)
    return Policy(root, settings, [user_folder() / "skills", project_folder(root) / "spill"], find_shell()[0])


def load_hooks(root: Path, transcript: Path, policy: Policy) -> Hooks:
    sections = [] if policy.settings.disable_all_hooks else policy.settings.hooks
    facts = {"session_id": transcript.stem, "transcript_path": str(transcript), "cwd": str(root)}
    return Hooks(
        configured=[hook for section, source in sections for hook in read_hooks(section, source)],
        runners={"command": command_runner(root, find_shell())},
        facts=lambda: {**facts, "permission_mode": policy.mode},
        matches=lambda rule, call, access: policy.matches(rule, call.name, call, access),
        warn=say,
    )


async def mcp_tools(root: Path, trusted: bool, stack: AsyncExitStack) -> list[Tool]:
    tools: list[Tool] = []
    for server in read_servers(root / ".mcp.json") if (root / ".mcp.json").exists() else ():
        log = Output(2000)
        try:
            if not trusted:
                raise PermissionError("it would run this project's own command, so it needs --trust-project")
            async with asyncio.timeout(server.start_seconds):
                connection = await stack.enter_async_context(connect(server, root, log))
                tools += await server_tools(server, connection)
        except Exception as error:
            say(f"Going on without the MCP server {server.name}: {str(error) or 'no answer'}\n{log}".strip())
    return tools


def show_child(event: Event, parent: Call) -> None:
    if isinstance(event, ToolStarted):
        say(f"    [{parent.input['description']}] {event.title}")


class Assembly:
    """The parts of one conversation, and how they fit together."""

    def __init__(self, options: argparse.Namespace, root: Path) -> None:
        self.options, self.root, self.state = options, root, project_folder(root)
        self.path = choose(root, options.resume)
        self.policy, self.audit = load_policy(root, options), Audit(self.state / "audit.log")
        self.hooks = load_hooks(root, self.path, self.policy)
        self.skills = listing(find_skills(root / ".claude", user_folder(), warn=say).values())
        self.budget = Budget(options.max_budget_tokens, options.max_budget_usd)
        self.budget.require_price(options.model)
        self.model = metered(retrying(anthropic_model(options.model)), self.budget)
        self.children = Children(self.spawn, show_child)
        self.foreign: list[Tool] = []
        self.window: int = options.context_window
        self.notes = {
            "user": state_folder() / "memory",
            "project": self.state / "memory",
            "team": root / ".minicoder" / "memory",
        }

    def guard(self, tool: Tool, policy: Policy) -> Tool:
        tool = spilling(tool, self.state / "spill", lambda: spill_limit(self.window))
        ask = on_console if sys.stdin.isatty() else nobody
        tool = guarded(tool, policy, ask, self.audit, deputy(tool, self.hooks))
        return hooked(tool, self.hooks)  # outside the guard, so that a rewritten call is judged too

    def equip(self, policy: Policy, depth: int = 0) -> tuple[str, list[Tool], list[str]]:
        """An agent's system prompt and tools, and the list that rules found later will join."""
        instructions = Instructions(self.root, say, self.options.trust_project, policy.readable)
        system = system_prompt(self.root, instructions.at_start(), self.skills, policy.describe())
        tools = [with_folder_rules(tool, instructions) for tool in file_tools(self.root)]
        tools += [bash_tool(self.root, limit=4_000_000), *search_tools(self.root, policy.readable)]
        tools += [*self.children.tools(depth), memory_tool(self.notes), *self.foreign]
        tools = [self.guard(tool, policy) for tool in tools if not policy.hides(tool.name)]
        return system, tools, instructions.added

    def loop(self, history: History, system: str, tools: list[Tool], rules: list[str]) -> Turn:
        context = Context(history, self.window, self.model, keep=lambda: "\n\n".join(rules))
        context.before = lambda why, _: self.hooks.tell("PreCompact", trigger=why)
        model = compacting(shedding_thinking(self.model, history), context)
        return partial(run, Agent(model, system, tools), history)

    def spawn(self, spec: Spec, depth: int) -> Session:
        """A child has an empty history, no more rights than ours, and the same purse."""
        system, tools, rules = self.equip(self.policy.child(spec.mode), depth)
        tools = [tool for tool in tools if spec.allows(tool.name)]
        turn = self.loop(History(), f"{system}\n\n{spec.system}", tools, rules)
        return Session(with_stop_hooks(turn, self.hooks, spec.name), self.budget, spec.max_turns)

    async def session(self, stack: AsyncExitStack) -> Session:
        self.foreign = await mcp_tools(self.root, self.options.trust_project, stack)
        system, tools, rules = self.equip(self.policy)
        transcript = Transcript(self.path, self.options.model, system, warn=say)
        history = transcript.history
        if history.messages:  # its system prompt is frozen, and may name another mode
            history.add("user", [reminder(self.policy.describe())])
        if news := await self.hooks.tell("SessionStart", source="resume" if history.messages else "startup"):
            history.add("user", [reminder(news)])
        stack.push_async_callback(self.hooks.aclose)
        stack.push_async_callback(self.hooks.tell, "SessionEnd", reason="other")
        turn = with_stop_hooks(self.loop(history, transcript.system, tools, rules), self.hooks)
        turn = recalling(turn, history, self.notes, Index(self.state / "notes.db"), self.window)
        return Session(with_prompt_hooks(turn, self.hooks), self.budget, self.options.max_turns)


async def answer(session: Session, prompt: str, printer: Printer) -> None:
    async with aclosing(session.send(prompt)) as events:
        async for event in events:
            printer.show(event)


def converse(runner: asyncio.Runner, session: Session, given: str | None, printer: Printer) -> None:
    with suppress(KeyboardInterrupt):
        for prompt in prompts(given):
            try:
                runner.run(answer(session, prompt, printer))
            except KeyboardInterrupt:  # Ctrl+C made the runner cancel `answer`, and the loop has cleaned up
                printer.show(session.stopped)


def main() -> int:
    options = parse()
    printer, stack = Printer(options.thinking), AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            assembly = Assembly(options, Path.cwd())
            session = runner.run(assembly.session(stack))
            converse(runner, session, options.prompt, printer)
        except ValueError as error:
            say(str(error))
            return 2
        finally:
            runner.run(stack.aclose())
    if session.stopped.reason != "finished" and assembly.path.exists():
        say(f"To go on: --continue, or --resume {assembly.path.stem[:8]}")
    return int(bool(options.prompt) and session.stopped.reason != "finished")


if __name__ == "__main__":
    sys.exit(main())
