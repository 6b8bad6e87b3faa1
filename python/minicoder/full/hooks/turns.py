"""Hooks at the two ends of a turn: when the user has spoken, and when the agent wants to stop."""

from collections.abc import Sequence
from contextlib import aclosing

from minicoder.events import Again, Events, Reply, Stopped
from minicoder.full.hooks.dispatch import Hooks
from minicoder.loop import Turn
from minicoder.messages import Block, is_reminder, reminder, text, text_of

MAX_SENT_BACK = 8  # for one prompt


def with_prompt_hooks(turn: Turn, hooks: Hooks) -> Turn:
    async def run(prompt: Sequence[Block]) -> Events:
        typed = text_of(block for block in prompt if not is_reminder(block))
        outcome = await hooks.fire("UserPromptSubmit", {"prompt": typed})
        if outcome.refusal():  # the prompt never enters the history
            yield Stopped("hook", outcome.refusal())
            return
        if outcome.context:
            prompt = [*prompt, reminder(outcome.context)]
        async with aclosing(turn(prompt)) as events:
            async for event in events:
                yield event

    return run


def with_stop_hooks(turn: Turn, hooks: Hooks, agent_type: str = "") -> Turn:
    """Stop hooks, or SubagentStop hooks for a sub-agent of this type."""
    name, who = ("SubagentStop", {"agent_type": agent_type}) if agent_type else ("Stop", {})

    async def run(prompt: Sequence[Block]) -> Events:
        for sent_back in range(MAX_SENT_BACK + 1):
            said, stopped = "", Stopped("aborted")
            async with aclosing(turn(prompt)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        said = text_of(event.content)
                    if isinstance(event, Stopped):
                        stopped = event  # held back, since a hook may overrule it
                    else:
                        yield event
            if stopped.reason != "finished":
                break
            fields = {**who, "stop_hook_active": sent_back > 0, "last_assistant_message": said}
            outcome = await hooks.fire(name, fields)
            if outcome.stop:
                stopped = Stopped("hook", outcome.stop)
            if outcome.stop or not outcome.block:
                break
            if sent_back < MAX_SENT_BACK:
                yield Again("stop_hook", f"{outcome.block} (from `{outcome.by}`)")
                prompt = [text(f"Stop hook feedback:\n{outcome.block}\n{outcome.context}".strip())]
        else:
            stopped = Stopped(
                "hook", f"`{outcome.by}` still objects after {sent_back} tries: {outcome.block}"
            )
        yield stopped

    return run
