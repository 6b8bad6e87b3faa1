"""The book's session, with more reasons to stop: a budget already spent, no progress, a full disk."""

from collections.abc import Sequence
from contextlib import aclosing

from minicoder import session
from minicoder.events import Events, Reply, Retrying, Stopped
from minicoder.full.turns.progress import stopping_when_stuck
from minicoder.loop import Turn
from minicoder.messages import Block, text


class Session(session.Session):
    def __init__(
        self, turn: Turn, budget: session.Budget | None = None, max_turns: int | None = None
    ) -> None:
        super().__init__(stopping_when_stuck(turn), budget or session.Budget(), max_turns)
        self.replies = 0  # to the latest prompt

    async def send(self, prompt: str | Sequence[Block]) -> Events:
        """Run one prompt. To interrupt, cancel the task that is reading the events."""
        if isinstance(prompt, str):
            prompt = [text(prompt)]
        self.replies = 0
        if self.stops_at_limit():
            yield self.stopped
            return
        try:
            async with aclosing(super().send(prompt)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        self.replies += 1
                    if isinstance(event, Retrying) and self.stops_at_limit():  # a retry costs too
                        break
                    if not isinstance(event, Stopped):
                        yield event
        except OSError as error:  # most likely a full disk under the transcript
            self.stopped = Stopped("error", f"Cannot go on: {error}")
        yield self.stopped

    def stops_at_limit(self) -> bool:
        """Has a limit been reached? If so, that becomes the run's ending."""
        stop = self.over_limit(self.replies)
        if stop:
            self.stopped = stop
        return stop is not None

    def over_limit(self, replies: int) -> Stopped | None:
        """The book counts each Again as a reply. Here an Again can follow none, or several."""
        return super().over_limit(self.replies)
