"""The agent loop: ask the model, run its calls, and go round again until there is a reason to stop.

It knows no tool and no feature by name. Features wrap a Tool, a Model or a Turn.
"""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from minicoder.events import Again, CallReady, Event, Events, Reply, Retrying, Stopped, ToolFinished
from minicoder.full.turns.scheduler import Scheduler
from minicoder.history import INTERRUPTED, History
from minicoder.messages import Block, reminder
from minicoder.model import Model, ModelError, Request
from minicoder.tool import Result, Tool

MAX_BROKEN_REPLIES = 4  # in a row
BROKEN = ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed")
NOT_RUN = Result.error("Your reply was cut off, so this call did not run. Send it again, in smaller parts.")
GO_ON = reminder("Your reply was cut off at the output limit. Continue from where it stopped.")

Turn = Callable[[Sequence[Block]], Events]  # from one prompt to the stop that it leads to


@dataclass(frozen=True)
class Agent:
    model: Model
    system: str
    tools: Sequence[Tool]
    max_tokens: int = 16_000
    raised_max_tokens: int = 64_000


async def run(agent: Agent, history: History, prompt: Sequence[Block]) -> Events:
    history.add("user", prompt)
    request = Request(agent.system, agent.tools, history.messages, agent.max_tokens)
    scheduler, broken = Scheduler(agent.tools), 0
    try:
        while True:
            async with aclosing(listen(agent.model, request, scheduler)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        reply = event
                    yield event
            if reply.stop_reason == "refusal":
                yield Stopped("refusal", "The model declined to go on.")
                return
            if reply.stop_reason in BROKEN:
                await scheduler.cancel()  # no write runs on the strength of half a reply
                if (broken := broken + 1) > MAX_BROKEN_REPLIES:
                    yield Stopped("error", f"{broken} replies in a row ended with {reply.stop_reason}.")
                    return
                request, why = mend(agent, history, request, reply)
                yield why
                continue
            broken = 0
            history.add("assistant", reply.content)
            if not history.unanswered:  # go by the calls: some servers say "stop" although they made some
                yield Stopped("finished")
                return
            async with aclosing(scheduler.finish()) as progress:
                async for step in progress:
                    if isinstance(step, ToolFinished):
                        history.add("user", [step.result.block(step.call.id)])
                    yield step
                    if isinstance(step, ToolFinished) and step.result.stop:
                        yield Stopped("hook", step.result.stop)
                        return
            yield Again("tool_results")
    except ModelError as error:
        await scheduler.cancel()
        yield Stopped("error", str(error))
    finally:  # however the run ends, nothing is left running and every call has a result
        done = {each.call.id: each.result for each in await scheduler.cancel()}
        history.add("user", [done.get(id, INTERRUPTED).block(id) for id in history.unanswered])


async def listen(model: Model, request: Request, scheduler: Scheduler) -> Events:
    """Pass the model's events on, and hand each call to the scheduler the moment it is whole."""
    async with aclosing(model(request)) as events:
        async for event in events:
            yield event
            match event:
                case CallReady(call):
                    for started in scheduler.offer(call):
                        yield started
                case Retrying() | Again():  # the reply starts over, so its calls so far are void
                    await scheduler.cancel()


def mend(agent: Agent, history: History, request: Request, reply: Reply) -> tuple[Request, Event]:
    """What to ask after a broken reply, and what to tell the user about it."""
    if reply.stop_reason == "schema_enforcement_failed":
        return request, Retrying("The reply did not fit the tools' schemas.", 0)
    if reply.stop_reason == "max_tokens" and request.max_tokens < agent.raised_max_tokens:
        roomier = replace(request, max_tokens=agent.raised_max_tokens)
        return roomier, Again("raised_limit", f"The reply was cut; allowing {roomier.max_tokens} tokens.")
    history.add("assistant", reply.content)
    history.add("user", [*(NOT_RUN.block(id) for id in history.unanswered), GO_ON])
    return request, Again("cut_reply", "The reply was cut; asking for the rest.")
