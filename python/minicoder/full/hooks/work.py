"""A budget to use up, not to stay under: the agent goes on until it is spent, or nothing new happens."""

from collections.abc import Sequence
from contextlib import aclosing

from minicoder.events import Again, Events, Notice, Reply, Stopped, ToolFinished
from minicoder.loop import Turn
from minicoder.messages import Block, reminder

MAX_IDLE_ROUNDS = 2  # in a row
KEEP_GOING = (
    "The user set aside {left} more tokens for this request. Check your work, and finish whatever is "
    "missing or weak in it. Stay within what was asked. If nothing useful is left, say so."
)


def working(turn: Turn, tokens: int) -> Turn:
    """Only output counts: input grows with the history, however little gets done."""

    async def run(prompt: Sequence[Block]) -> Events:
        left, idle, seen = tokens, 0, set[int]()
        while True:
            known, stopped = len(seen), Stopped("aborted")
            async with aclosing(turn(prompt)) as events:
                async for event in events:
                    match event:
                        case Reply(content, _, usage):
                            left -= usage.output or len(str(content)) // 4  # some servers report nothing
                        case ToolFinished(call, result) if not result.is_error:
                            seen.add(hash((call.name, repr(call.input))))
                        case Stopped():
                            stopped = event
                            continue
                    yield event
            idle = 0 if len(seen) > known else idle + 1
            if stopped.reason != "finished" or left <= 0:
                break
            if idle == MAX_IDLE_ROUNDS:
                yield Notice(f"Progress has dried up, with {left:,} of {tokens:,} work tokens left.")
                break
            yield Again("work_budget", f"{left:,} of {tokens:,} work tokens are left.")
            prompt = [reminder(KEEP_GOING.format(left=left))]
        yield stopped

    return run
