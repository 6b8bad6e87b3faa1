"""The Agent tool: the same loop with a history of its own. Only its last message comes back."""

import asyncio
from collections.abc import Callable
from typing import Literal

from minicoder.console import say
from minicoder.events import Again, Event, Reply, ToolStarted
from minicoder.messages import text, text_of
from minicoder.session import Session
from minicoder.settings import Mode
from minicoder.tasks import Task
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_RUNNING = 4
MODES: dict[str, Mode] = {"general": "bubble", "explore": "plan"}
ROLE = (
    "You are a sub-agent, doing one job for another agent. Only your last message is returned to "
    "it, so make that a short report that stands alone: what you found or changed, where, and "
    "what is left."
)


class Agent(Arguments):
    """Give a job to a sub-agent, and get only its report back. It sees nothing but your prompt.
    Explore agents only read, and run side by side. A general one can change things."""

    description: str
    prompt: str
    subagent_type: Literal["explore", "general"] = "explore"


async def report(child: Session, prompt: str, show: Callable[[Event], None]) -> Result:
    """Run a child to its stop. The user may see all that it does; the parent gets its last word."""
    start = words = ""
    async for event in child.send([text(prompt)]):
        show(event)
        if isinstance(event, Reply):
            words = start + text_of(event.content)
        if isinstance(event, Again):  # a message that was cut off comes in several replies
            start = words if event.reason == "cut_reply" else ""
    if child.stopped.reason != "finished":
        why = f"The sub-agent stopped early ({child.stopped.reason}). {child.stopped.detail}"
        return Result(f"{why}\n{words}", is_error=True)
    return Result(words)


def agent_tool(spawn: Callable[[Mode], Session]) -> Tool:
    """It does not know how a session is put together. `spawn` does."""
    slots = asyncio.Semaphore(MAX_RUNNING)

    async def run(args: Agent) -> Result:
        task = Task(args.description)

        def show(event: Event) -> None:
            if isinstance(event, ToolStarted):
                say(f"    [{task.title}] {event.title}")

        child = spawn(MODES[args.subagent_type])
        try:
            return await task.run(lambda: report(child, args.prompt, show), slots)
        finally:
            say(f"    [{task.title}] {task.state}")

    def access(args: Agent) -> Access:
        return Access("internal", args.subagent_type, read_only=args.subagent_type == "explore")

    return define(Agent, run, access)
