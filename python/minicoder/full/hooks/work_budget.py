"""A budget to use up, not to stay under: the agent goes on until it is spent, or nothing new happens."""

from collections.abc import Sequence
from contextlib import aclosing

from minicoder.events import Again, Event, Events, Notice, Reply, Stopped, ToolFinished
from minicoder.loop import Turn
from minicoder.messages import Block, reminder

MAX_IDLE_ROUNDS = 2  # in a row
KEEP_GOING = (
    "The user set aside {left} more tokens for this request. Check your work, and finish whatever is "
    "missing or weak in it. Stay within what was asked. If nothing useful is left, say so."
)


class Progress:
    """What the rounds so far have spent, and what they have done."""

    def __init__(self, tokens: int) -> None:
        self.left = tokens
        self.calls: set[int] = set()  # a hash of each different call that succeeded

    def note(self, event: Event) -> None:
        """Only output counts: input grows with the history, however little gets done."""
        match event:
            case Reply(content, _, usage):
                self.left -= usage.output or len(str(content)) // 4  # some servers report nothing
            case ToolFinished(call, result) if not result.is_error:
                self.calls.add(hash((call.name, repr(call.input))))


def working(turn: Turn, tokens: int) -> Turn:
    async def run(prompt: Sequence[Block]) -> Events:
        progress = Progress(tokens)
        idle_rounds = 0
        while True:
            calls_before = len(progress.calls)
            stopped = Stopped("aborted")
            async with aclosing(turn(prompt)) as events:
                async for event in events:
                    progress.note(event)
                    if isinstance(event, Stopped):
                        stopped = event  # held back, since there may be another round
                    else:
                        yield event
            left = progress.left
            if stopped.reason != "finished" or left <= 0:
                break
            if len(progress.calls) > calls_before:
                idle_rounds = 0
            else:
                idle_rounds += 1
            if idle_rounds == MAX_IDLE_ROUNDS:
                yield Notice(f"Progress has dried up, with {left:,} of {tokens:,} work tokens left.")
                break
            yield Again("work_budget", f"{left:,} of {tokens:,} work tokens are left.")
            prompt = [reminder(KEEP_GOING.format(left=left))]
        yield stopped

    return run
