"""The outer loop: one prompt after another, within limits.

It watches the inner loop's events from outside, and ends a run simply by closing it.
"""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from minicoder.events import Again, Events, Reply, Retrying, Stopped
from minicoder.full.common.budget import Budget
from minicoder.full.turns.progress import stopping_when_stuck
from minicoder.loop import Turn
from minicoder.messages import Block, text

ABORTED = Stopped("aborted", "Interrupted.")


@dataclass
class Session:
    turn: Turn
    budget: Budget = field(default_factory=Budget)
    max_turns: int | None = None  # replies to one prompt
    stopped: Stopped = ABORTED  # how the last run ended; a cancelled one cannot yield that itself

    async def send(self, prompt: str | Sequence[Block]) -> Events:
        """Run one prompt. To interrupt, cancel the task that is reading the events."""
        self.stopped = ABORTED
        try:
            async with aclosing(
                self.limited([text(prompt)] if isinstance(prompt, str) else prompt)
            ) as events:
                async for event in events:
                    if isinstance(event, Stopped):
                        self.stopped = event
                    else:
                        yield event
        except OSError as error:  # most likely a full disk under the transcript
            self.stopped = Stopped("error", f"Cannot go on: {error}")
        yield self.stopped

    async def limited(self, prompt: Sequence[Block]) -> Events:
        if stop := self.over_limit(0):
            yield stop
            return
        replies = 0
        turn = stopping_when_stuck(self.turn)
        async with aclosing(turn(prompt)) as events:
            async for event in events:
                match event:
                    case Reply():
                        replies += 1
                    case Again() | Retrying() if stop := self.over_limit(replies):
                        yield stop
                        return
                yield event

    def over_limit(self, replies: int) -> Stopped | None:
        if spent := self.budget.spent():
            return Stopped("budget", spent)
        if self.max_turns is not None and replies >= self.max_turns:
            return Stopped("turn_limit", f"Reached the limit of {self.max_turns} replies.")
        return None
