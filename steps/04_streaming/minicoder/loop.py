"""The agent loop: ask the model, run its calls, and go round again. It names no tool or feature."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from minicoder.events import CallReady, Events, Reply, ToolFinished
from minicoder.history import History
from minicoder.messages import Block
from minicoder.model import Model, ModelError, Request
from minicoder.scheduler import Scheduler
from minicoder.tool import Tool


@dataclass(frozen=True)
class Agent:
    model: Model
    system: str
    tools: Sequence[Tool]


async def run(agent: Agent, history: History, prompt: Sequence[Block]) -> Events:
    history.add("user", list(prompt))
    scheduler = Scheduler(agent.tools)
    request = Request(agent.system, agent.tools, history.messages)
    while True:
        async with aclosing(agent.model(request)) as events:
            async for event in events:
                yield event
                match event:
                    case CallReady(call):
                        for started in scheduler.offer(call):
                            yield started
                    case Reply():
                        reply = event
        if reply.stop_reason not in ("end_turn", "tool_use"):
            raise ModelError(f"The reply ended with {reply.stop_reason}.")
        history.add("assistant", reply.content)
        if not scheduler.waiting and not scheduler.running:
            return
        async for event in scheduler.finish():
            if isinstance(event, ToolFinished):
                history.add("user", [event.result.block(event.call.id)])
            yield event
