"""The book's Agent tool, with kinds of agent that people define, and children of children.

It does not know how a session is put together. `spawn` does that, and so decides what a child may do.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from minicoder.events import Event, Reply, ToolFinished
from minicoder.full.common.process import Output
from minicoder.full.config.rule_text import agent_name
from minicoder.messages import text_of
from minicoder.session import Session
from minicoder.settings import Mode
from minicoder.subagent import ROLE, report
from minicoder.tasks import Task
from minicoder.tool import Access, Arguments, Call, Result, Tool

MAX_DEPTH = 2  # children and grandchildren
MAX_RUNNING = 16  # at each depth
MAX_FINDINGS_BYTES = 6_000


@dataclass(frozen=True)
class Spec:
    """A kind of sub-agent."""

    name: str
    description: str
    system: str = ROLE
    tools: tuple[str, ...] | None = None  # None: all that the parent has
    disallowed: tuple[str, ...] = ()
    model: str | None = None  # None: the parent's
    mode: Mode | None = None  # None: the parent's
    max_turns: int = 100
    hooks: object = None  # as its file has them
    path: Path | None = field(default=None, compare=False)  # None: it is built in

    def allows(self, tool: str) -> bool:
        if is_among(tool, self.disallowed):
            return False
        return self.tools is None or is_among(tool, self.tools)


def is_among(tool: str, names: Sequence[str]) -> bool:
    """mcp__server stands for all of that server's tools."""
    return any(fnmatch(f"{tool}__".lower(), f"{name}__*".lower()) for name in names)


GENERAL = Spec("general", "can change things")
EXPLORE = Spec("explore", "searches and reads", tools=("Read", "Grep", "Glob", "Bash"), mode="plan")

Spawn = Callable[[Spec, int], Session]  # a new session of this kind, at this depth
Show = Callable[[Event, Call], None]  # a child's event, and the call that started the child


class Agent(Arguments):
    """Give a job to a sub-agent, and get only its report back. It sees nothing but your prompt.
    Calls in one reply run in parallel. Types:"""

    description: str = Field(description="A few words")
    prompt: str = Field(pattern=r"\S")
    subagent_type: str = "general"
    model: SkipJsonSchema[str | None] = None  # not advertised, but models send it from habit


async def run_child(child: Session, prompt: str, show: Callable[[Event], None]) -> Result:
    """Its report, or if it stops early, what it had found by then."""
    findings = Output(MAX_FINDINGS_BYTES)

    def watch(event: Event) -> None:
        show(event)
        match event:
            case Reply(content):
                findings.add(f"{text_of(content)}\n".encode(errors="replace"))
            case ToolFinished(call, result):
                findings.add(f"{call.name} {call.input}: {result.text}\n".encode(errors="replace"))

    result = await report(child, prompt, watch)
    if not result.is_error:
        return result
    stopped = child.stopped
    why = f"The sub-agent stopped early ({stopped.reason}). {stopped.detail}"
    result = Result.error(f"{why}\nIts work so far:\n{str(findings).strip() or 'None.'}")
    if stopped.reason == "hook":  # which stops the parent too
        return replace(result, stop=stopped.detail or why)
    return result


class Children:
    """All the sub-agents of one conversation, at every depth."""

    def __init__(self, spawn: Spawn, show: Show, specs: Sequence[Spec] = (GENERAL, EXPLORE)) -> None:
        self.spawn = spawn
        self.show = show
        self.specs = specs
        self.tasks: list[Task] = []
        # With one pool for all, parents could hold every slot while they wait for children that need one.
        self.slots = [asyncio.Semaphore(MAX_RUNNING) for _ in range(MAX_DEPTH)]

    def find(self, name: str) -> Spec:
        for spec in self.specs:
            if agent_name(spec.name) == agent_name(name):
                return spec
        known = ", ".join(spec.name for spec in self.specs)
        raise ValueError(f"There is no agent type {name}. Use: {known}.")

    def tools(self, depth: int = 0, spawn: Spawn | None = None) -> list[Tool]:
        """The Agent tool for an agent at this depth. At the limit there is none."""
        if depth >= MAX_DEPTH:
            return []
        spawn = spawn or self.spawn

        async def run(call: Call) -> Result:
            args = Agent.model_validate(call.input)
            spec = self.find(args.subagent_type)
            spec = replace(spec, model=args.model or spec.model)

            async def work() -> Result:
                child = spawn(spec, depth + 1)
                return await run_child(child, args.prompt, lambda event: self.show(event, call))

            task = Task(args.description)
            self.tasks.append(task)
            return await task.run(work, self.slots[depth])

        def access(call: Call) -> Access:
            spec = self.find(Agent.model_validate(call.input).subagent_type)
            return Access("internal", agent_name(spec.name), read_only=spec.mode == "plan")

        types = "; ".join(f"{spec.name} ({spec.description})" for spec in self.specs)
        about = f"{' '.join(str(Agent.__doc__).split())} {types}."
        tool = Tool(
            name="Agent",
            description=about,
            schema=Agent.model_json_schema(),
            validate=Agent.model_validate,
            run=run,
            access=access,
            preview=lambda call: call.input["prompt"],
            parallel=True,
        )
        return [tool]
