"""The Agent tool: the same loop again, with a history of its own, of which only the last message comes back.

It does not know how a session is put together. `spawn` does that, and so decides what a child may do.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from fnmatch import fnmatch

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from minicoder.events import Again, Event, Reply, ToolFinished
from minicoder.full.common.process import Output
from minicoder.full.config.settings import Mode, agent_name
from minicoder.full.turns.session import Session
from minicoder.messages import text_of
from minicoder.tasks import Task
from minicoder.tool import Access, Arguments, Call, Result, Tool

MAX_DEPTH = 2  # children and grandchildren
MAX_RUNNING = 16  # at each depth
MAX_FINDINGS_BYTES = 6_000
ROLE = (
    "You are a sub-agent, doing one job for another agent. Only your last message is returned to it, "
    "so make that a short report that stands alone: what you found or changed, where, and what is left."
)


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

    def allows(self, tool: str) -> bool:
        def among(names: Sequence[str]) -> bool:  # mcp__server stands for all of that server's tools
            return any(fnmatch(f"{tool}__".lower(), f"{name}__*".lower()) for name in names)

        return (self.tools is None or among(self.tools)) and not among(self.disallowed)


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


async def report(child: Session, prompt: str, show: Callable[[Event], None]) -> Result:
    """Run a child to its stop. The user sees all that it does; the parent gets its last message."""
    start, last, findings = "", "", Output(MAX_FINDINGS_BYTES)
    async with aclosing(child.send(prompt)) as events:
        async for event in events:
            show(event)
            match event:
                case Reply(content):
                    last = text_of(content)
                    findings.add(f"{last}\n".encode(errors="replace"))
                case ToolFinished(call, result):
                    findings.add(f"{call.name} {call.input}: {result.text}\n".encode(errors="replace"))
                case Again(reason):  # a message that was cut off comes in several replies
                    start = start + last if reason == "cut_reply" else ""
    stopped = child.stopped
    if stopped.reason == "finished":
        return Result(start + last)
    why = f"The sub-agent stopped early ({stopped.reason}). {stopped.detail}"
    stop = (stopped.detail or why) if stopped.reason == "hook" else ""  # which stops the parent too
    return Result(f"{why}\nIts work so far:\n{str(findings).strip() or 'None.'}", is_error=True, stop=stop)


class Children:
    """All the sub-agents of one conversation, at every depth."""

    def __init__(self, spawn: Spawn, show: Show, specs: Sequence[Spec] = (GENERAL, EXPLORE)) -> None:
        self.spawn, self.show, self.specs = spawn, show, specs
        self.tasks: list[Task] = []
        # With one pool for all, parents could hold every slot while they wait for children that need one.
        self.slots = [asyncio.Semaphore(MAX_RUNNING) for _ in range(MAX_DEPTH)]

    def find(self, name: str) -> Spec:
        for spec in self.specs:
            if agent_name(spec.name) == agent_name(name):
                return spec
        raise ValueError(f"There is no agent type {name}. Use: {', '.join(s.name for s in self.specs)}.")

    def tools(self, depth: int = 0) -> list[Tool]:
        """The Agent tool for an agent at this depth. At the limit there is none."""
        if depth >= MAX_DEPTH:
            return []

        async def run(call: Call) -> Result:
            args = Agent.model_validate(call.input)
            spec = self.find(args.subagent_type)
            spec = replace(spec, model=args.model or spec.model)
            task = Task(args.description)
            self.tasks.append(task)
            return await task.run(
                lambda: report(self.spawn(spec, depth + 1), args.prompt, lambda e: self.show(e, call)),
                self.slots[depth],
            )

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
