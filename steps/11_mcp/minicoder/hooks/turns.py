"""Hooks at the two ends of a turn: when the user has spoken, and when the agent wants to stop."""

from collections.abc import Sequence
from contextlib import aclosing
from itertools import count

from minicoder.events import Again, Events, Reply, Stopped
from minicoder.hooks.dispatch import Hooks
from minicoder.loop import Turn
from minicoder.messages import Block, reminder, text, text_of

MAX_SENT_BACK = 8  # for one prompt


def with_prompt_hooks(turn: Turn, hooks: Hooks) -> Turn:
    async def run(prompt: Sequence[Block]) -> Events:
        typed = [block for block in prompt if not text_of([block]).startswith("<system-reminder>")]
        outcome = await hooks.fire("UserPromptSubmit", {"prompt": text_of(typed)})
        if outcome.stop or outcome.block:  # the prompt never enters the history
            yield Stopped("hook", outcome.stop or f"Blocked by the hook `{outcome.by}`: {outcome.block}")
            return
        async with aclosing(
            turn([*prompt, reminder(outcome.context)] if outcome.context else prompt)
        ) as events:
            async for event in events:
                yield event

    return run


def with_stop_hooks(turn: Turn, hooks: Hooks, agent_type: str = "") -> Turn:
    """Stop hooks, or SubagentStop hooks for a sub-agent of this type."""
    name, who = ("SubagentStop", {"agent_type": agent_type}) if agent_type else ("Stop", {})

    async def run(prompt: Sequence[Block]) -> Events:
        for sent_back in count():
            said, stopped = "", Stopped("aborted")
            async with aclosing(turn(prompt)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        said = text_of(event.content)
                    if isinstance(event, Stopped):
                        stopped = event
                    else:
                        yield event
            if stopped.reason != "finished":
                break
            fields = {**who, "stop_hook_active": sent_back > 0, "last_assistant_message": said}
            outcome = await hooks.fire(name, fields)
            if outcome.stop:
                stopped = Stopped("hook", outcome.stop)
            elif outcome.block and sent_back == MAX_SENT_BACK:
                stopped = Stopped(
                    "hook", f"`{outcome.by}` still objects after {sent_back} tries: {outcome.block}"
                )
            if stopped.reason == "hook" or not outcome.block:
                break
            yield Again("stop_hook", f"{outcome.block} (from `{outcome.by}`)")
            prompt = [text(f"Stop hook feedback:\n{outcome.block}")]
            prompt += [reminder(outcome.context)] if outcome.context else []
        yield stopped

    return run
