"""The agent loop: ask the model, run its calls, and go round again until it makes none.

It prints nothing. It yields events, so a slow reader holds it back, and closing it cancels all under it.
"""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from minicoder.events import CallReady, Events, Reply, Stopped, ToolFinished
from minicoder.messages import Block, Message
from minicoder.model import Model, Request
from minicoder.scheduler import Scheduler
from minicoder.tool import Tool


@dataclass(frozen=True)
class Agent:
    model: Model
    system: str
    tools: Sequence[Tool]


async def run(agent: Agent, messages: list[Message], prompt: Sequence[Block]) -> Events:
    messages.append({"role": "user", "content": list(prompt)})
    request = Request(agent.system, agent.tools, messages)
    scheduler = Scheduler(agent.tools)
    try:
        while True:
            async with aclosing(listen(agent.model, request, scheduler)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        reply = event
                    yield event
            if reply.stop_reason not in ("end_turn", "tool_use"):
                yield Stopped(reply.stop_reason)  # no write runs on the strength of half a reply
                return
            messages.append({"role": "assistant", "content": reply.content})
            results: list[Block] = []
            async with aclosing(scheduler.finish()) as progress:
                async for step in progress:
                    if isinstance(step, ToolFinished):
                        results.append(step.result.block(step.call.id))
                    yield step
            if not results:
                yield Stopped("finished")
                return
            messages.append({"role": "user", "content": results})
    finally:
        await scheduler.cancel()


async def listen(model: Model, request: Request, scheduler: Scheduler) -> Events:
    """Pass the model's events on, and hand each call to the scheduler the moment it is whole."""
    async with aclosing(model(request)) as events:
        async for event in events:
            yield event
            match event:
                case CallReady(call):
                    for started in scheduler.offer(call):
                        yield started
