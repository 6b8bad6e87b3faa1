"""Hooks at the two ends of a turn: when the user has spoken, and when the agent wants to stop."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from minicoder.events import Again, Event, Events, Reply, Stopped
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.hooks.outcome import Outcome
from minicoder.hooks import points, runner
from minicoder.loop import Turn
from minicoder.messages import Block, Json, is_reminder, reminder, text_of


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
    """Stop hooks, or SubagentStop hooks for a sub-agent of this type. The book's loop sends it back."""

    async def run(prompt: Sequence[Block]) -> Events:
        stop_hooks = StopHooks(hooks, agent_type)
        checked_turn = points.with_stop_hooks(turn, stop_hooks)
        async with aclosing(checked_turn(prompt)) as events:
            async for event in events:
                if isinstance(event, Reply):
                    stop_hooks.last_message = text_of(event.content)
                yield stop_hooks.reworded(event)

    return run


class StopHooks(runner.Hooks):
    """What the book's loop consults during one prompt. It passes the question to the full agent's hooks."""

    def __init__(self, hooks: Hooks, agent_type: str) -> None:
        super().__init__(Path(), sections=[])  # it runs no command by itself
        self.hooks = hooks
        self.agent_type = agent_type
        self.last_message = ""
        self.latest = Outcome()
        self.objections = 0

    async def fire(self, event: str, fields: Json) -> runner.Outcome:
        fields = {**fields, "last_assistant_message": self.last_message}
        self.last_message = ""
        if self.agent_type:
            event = "SubagentStop"
            fields["agent_type"] = self.agent_type
        self.latest = await self.hooks.fire(event, fields)
        if self.latest.stop or not self.latest.block:  # ending the run outranks sending it back
            return runner.Outcome()
        self.objections += 1
        return runner.Outcome(block=f"{self.latest.block}\n{self.latest.context}".strip())

    def reworded(self, event: Event) -> Event:
        """Tell the user what the book's loop does not know: which hook objects, or that one ends the run."""
        latest = self.latest
        match event:
            case Again("stop_hook"):
                return Again("stop_hook", f"{latest.block} (from `{latest.by}`)")
            case Stopped() if latest.stop:
                return Stopped("hook", latest.stop)
            case Stopped() if self.objections > points.MAX_SENT_BACK:
                tries = points.MAX_SENT_BACK
                return Stopped("hook", f"`{latest.by}` still objects after {tries} tries: {latest.block}")
        return event
