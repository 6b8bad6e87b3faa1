"""The outer loop: one prompt after another, within limits.

It watches the inner loop's events from outside, and ends a run simply by closing it.
"""

from collections import deque
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from minicoder.budget import Budget
from minicoder.events import Again, Events, Reply, Stopped, ToolFinished
from minicoder.loop import Turn
from minicoder.messages import Block, text

STUCK_AFTER = 8  # rounds that go back and forth between at most two outcomes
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
        if stop := self.over_limit(0, []):
            yield stop
            return
        replies, rounds = 0, deque[int](maxlen=STUCK_AFTER)
        async with aclosing(self.turn(prompt)) as events:
            async for event in events:
                match event:
                    case Reply():
                        replies += 1
                        rounds.append(0)
                    case ToolFinished(call, result) if rounds:
                        rounds[-1] = hash((rounds[-1], call.name, repr(call.input), result.text))
                    case Again() if stop := self.over_limit(replies, rounds):
                        yield stop
                        return
                yield event

    def over_limit(self, replies: int, rounds: Sequence[int]) -> Stopped | None:
        if spent := self.budget.spent():
            return Stopped("budget", spent)
        if self.max_turns is not None and replies >= self.max_turns:
            return Stopped("turn_limit", f"Reached the limit of {self.max_turns} replies.")
        if len(rounds) == STUCK_AFTER and len(set(rounds)) <= 2 and all(rounds):
            return Stopped("stuck", "The model keeps making the same calls and getting the same results.")
        return None
