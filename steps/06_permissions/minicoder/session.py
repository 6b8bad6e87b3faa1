"""Limits. A session watches the loop's events from outside, and ends a run by closing it."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from minicoder.events import Again, Events, Stopped
from minicoder.loop import Turn
from minicoder.messages import Block

ABORTED = Stopped("aborted", "Interrupted.")


@dataclass
class Session:
    turn: Turn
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
        if self.max_turns is not None and replies >= self.max_turns:
            return Stopped("turn_limit", f"Reached the limit on replies ({self.max_turns}).")
        return None
