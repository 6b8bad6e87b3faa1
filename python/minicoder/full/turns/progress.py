"""Stop a run that goes round in circles, however wide the circle is."""

from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing

from minicoder.events import Again, Events, Reply, Stopped, ToolFinished
from minicoder.loop import Turn
from minicoder.messages import Block

MIN_ROUNDS = 8
MAX_LAPS = 4  # reading everything a second time, as after a compaction, is honest work


class Progress:
    """A round is one reply's calls and their results. One that was never seen before is progress."""

    def __init__(self) -> None:
        self.seen: set[int] = set()
        self.since_progress: Counter[int] = Counter()  # how often each round has come

    def add(self, finished: Sequence[ToolFinished]) -> None:
        outcomes = []
        for each in finished:
            outcomes.append((each.call.name, repr(each.call.input), each.result.text))
        fingerprint = hash(tuple(outcomes))
        if fingerprint not in self.seen:
            self.seen.add(fingerprint)
            self.since_progress.clear()
        self.since_progress[fingerprint] += 1

    def is_stuck(self) -> bool:
        rounds = self.since_progress.total()
        circle = len(self.since_progress)
        return rounds >= MIN_ROUNDS and rounds >= MAX_LAPS * circle

    def explain(self) -> str:
        return (
            "The model keeps making the same calls and getting the same results: "
            f"{self.since_progress.total()} rounds have brought nothing new. "
            "If it starts over after each compaction, the context window is too small for this task."
        )


def stopping_when_stuck(turn: Turn) -> Turn:
    async def run(prompt: Sequence[Block]) -> Events:
        progress = Progress()
        finished: list[ToolFinished] = []
        answered = False
        async with aclosing(turn(prompt)) as events:
            async for event in events:
                match event:
                    case Reply():
                        answered = event.stop_reason == "end_turn"
                    case ToolFinished():
                        finished.append(event)
                    case Again() if finished:
                        progress.add(finished)
                        finished = []
                        if progress.is_stuck():
                            yield Stopped("stuck", progress.explain())
                            return
                    case Again() if answered:  # it was sent back to work, and whatever did so has a limit
                        progress = Progress()
                yield event

    return run
