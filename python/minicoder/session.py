"""Limits. A session watches the loop's events from outside, and ends a run by closing it."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from minicoder.events import Again, Events, Reply, Stopped
from minicoder.loop import Turn
from minicoder.messages import Block
from minicoder.model import Model, Request

ABORTED = Stopped("aborted", "Interrupted.")


@dataclass
class Budget:
    max_tokens: int | None = None
    tokens: int = 0

    def spent(self) -> str:
        """Why no more requests may be sent, or nothing."""
        if self.max_tokens is not None and self.tokens >= self.max_tokens:
            return f"Used {self.tokens} tokens of {self.max_tokens}."
        return ""


def metered(model: Model, budget: Budget) -> Model:
    async def stream(request: Request) -> Events:
        async with aclosing(model(request)) as events:
            async for event in events:
                if isinstance(event, Reply):
                    budget.tokens += event.usage.total
                yield event

    return stream


@dataclass
class Session:
    turn: Turn
    budget: Budget
    max_turns: int | None = None  # replies to one prompt
    stopped: Stopped = ABORTED  # a cancelled run cannot yield its own ending

    async def send(self, prompt: Sequence[Block]) -> Events:
        self.stopped = ABORTED
        replies = 0
        async with aclosing(self.turn(prompt)) as events:
            async for event in events:
                if isinstance(event, Again):
                    replies += 1
                    event = self.over_limit(replies) or event
                if isinstance(event, Stopped):
                    self.stopped = event
                    break
                yield event
        yield self.stopped

    def over_limit(self, replies: int) -> Stopped | None:
        if self.budget.spent():
            return Stopped("budget", self.budget.spent())
        if self.max_turns is not None and replies >= self.max_turns:
            return Stopped("turn_limit", f"Reached the limit on replies ({self.max_turns}).")
        return None
