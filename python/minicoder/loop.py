"""The agent loop: ask the model, run its calls, and go round again. It names no tool or feature."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from minicoder.events import Again, CallReady, Events, Reply, Retrying, Stopped, ToolFinished
from minicoder.history import INTERRUPTED, History
from minicoder.messages import Block, reminder
from minicoder.model import Model, ModelError, Request
from minicoder.scheduler import Scheduler
from minicoder.tool import Tool

GO_ON = reminder(
    "Your reply was cut off, so it changed nothing. Go on from there, in smaller parts."
)

Turn = Callable[[Sequence[Block]], Events]  # from one prompt to the stop that it leads to


@dataclass(frozen=True)
class Agent:
    model: Model
    system: str
    tools: Sequence[Tool]
    scheduler: Callable[[Sequence[Tool]], Scheduler] = Scheduler


async def run(agent: Agent, history: History, prompt: Sequence[Block]) -> Events:
    history.add("user", prompt)
    scheduler = agent.scheduler(agent.tools)
    try:
        async with aclosing(rounds(agent, history, scheduler)) as events:
            async for event in events:
                yield event
    except ModelError as error:
        yield Stopped("error", str(error))
    finally:  # however the run ends, nothing is left running, and no result is lost
        for finished in await scheduler.cancel():
            history.add("user", [finished.result.block(finished.call.id)])
        history.add("user", [INTERRUPTED.block(call_id) for call_id in history.unanswered])


async def rounds(agent: Agent, history: History, scheduler: Scheduler) -> Events:
    request = Request(agent.system, agent.tools, history.messages)
    while True:
        async with aclosing(agent.model(request)) as events:
            async for event in events:
                yield event
                match event:
                    case CallReady(call):
                        for started in scheduler.offer(call):
                            yield started
                    case Retrying() | Again():  # the reply starts over, and so must its calls
                        await scheduler.cancel()
                    case Reply():
                        reply = event
        if reply.stop_reason == "refusal":
            yield Stopped("refusal", "The model declined to go on.")
            return
        history.add("assistant", reply.content)
        if reply.stop_reason in ("max_tokens", "model_context_window_exceeded"):
            await scheduler.cancel()  # no write runs on the strength of half a reply
            history.add("user", [GO_ON])
            yield Again("cut_reply", "The reply was cut; asking for the rest.")
            continue
        if not scheduler.waiting and not scheduler.running:
            yield Stopped("finished")
            return
        async for event in scheduler.finish():
            if isinstance(event, ToolFinished):
                history.add("user", [event.result.block(event.call.id)])
            yield event
            if isinstance(event, ToolFinished) and event.result.stop:
                yield Stopped("hook", event.result.stop)
                return
        yield Again("tool_results")
