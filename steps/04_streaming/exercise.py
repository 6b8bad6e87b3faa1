"""Chapter 4's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import asyncio
from contextlib import aclosing

from course.exercises.task import Dice, Task, expect, require
from minicoder.events import Event, Events, Reply, TextDelta, ThinkingDelta, ToolFinished, ToolStarted, Usage
from minicoder.model import Model, Request
from minicoder.scheduler import MAX_PARALLEL_CALLS, Scheduler
from minicoder.tool import Access, Arguments, Call, Result, define

EXERCISE = Task(
    "Start calls early, but never too early",
    "minicoder/scheduler.py",
    ("Scheduler.offer", "Scheduler.finish", "Scheduler.start_while"),
    "Write the scheduler's `offer`, `finish` and their helper `start_while`. Calls queue in the deque "
    "`self.waiting`. `self.start(call)` takes one that you have removed from it, puts its task on "
    "`self.running` and returns its `ToolStarted`. Awaiting the task gives its `ToolFinished`; removing it "
    "is up to you. `start_while(may_start)` starts calls from the head of the queue until `may_start` "
    "refuses one, and returns their `ToolStarted`s as a list. `self.start_write()`, which is written for "
    "you, removes and starts the write at the head, and returns such a list too.",
    (
        "Only ever start the call at the head of `self.waiting`. Then nothing can overtake a write.",
        "`start_while` starts calls for as long as there is room and `may_start` accepts the head. "
        "`offer` is an append and `self.start_while(self.read_only)`.",
        "In `finish`, loop while anything waits or runs. If nothing runs, start the reads at the head, or "
        "failing that a write. Then await `self.running[0]`, and only afterwards remove it and yield.",
    ),
)

STRETCH = Task(
    "Stream whole lines",
    "stretch.py",
    ("by_lines",),
    "A log or a chat room wants lines, not scraps of words. Write `by_lines(model)`, a model that streams "
    "what `model` does, with the text regrouped.",
    (
        "Return an async generator function that takes a request, and keep the unfinished line in a string.",
        'One delta may finish several lines: `*lines, held = (held + event.text).split("\\n")`.',
        "Read the inner stream under `async with aclosing(model(request))`, so that closing yours closes it.",
    ),
)


def by_lines(model: Model) -> Model:
    async def stream(request: Request) -> Events:
        held = ""
        async with aclosing(model(request)) as events:
            async for event in events:
                if isinstance(event, TextDelta):
                    *lines, held = (held + event.text).split("\n")
                    for line in lines:
                        yield TextDelta(line + "\n")
                    continue
                if held:
                    yield TextDelta(held)
                    held = ""
                yield event

    return stream


class Job(Arguments):
    name: str


async def settle() -> None:
    """Let every task get as far as it can. No clock is involved, so a slow machine changes nothing."""
    for _ in range(30):
        await asyncio.sleep(0)


class Bench:
    """Calls such as "read kato" and "write limu", each of which runs until it is let go."""

    def __init__(self, dice: Dice, *kinds: str) -> None:
        self.names = [f"{kind} {dice.word()}" for kind in kinds]
        self.gates = {name: asyncio.Event() for name in self.names}
        self.active: list[str] = []
        tool = define(Job, self.run, lambda job: Access("run", read_only=job.name.startswith("read")))
        self.scheduler = Scheduler([tool])
        calls = [Call(name, "Job", {"name": name}) for name in self.names]
        self.events: list[ToolStarted | ToolFinished] = [e for c in calls for e in self.scheduler.offer(c)]

    async def run(self, job: Job) -> Result:
        self.active.append(job.name)
        try:
            await self.gates[job.name].wait()
        finally:
            self.active.remove(job.name)
        return Result(job.name)

    def end_reply(self) -> asyncio.Task[None]:
        async def collect() -> None:
            async for event in self.scheduler.finish():
                self.events.append(event)

        self.reader = asyncio.create_task(collect())
        return self.reader

    async def let_go(self, *names: str) -> None:
        for name in names:
            self.gates[name].set()
            await settle()

    async def expect_running(self, when: str, names: list[str]) -> None:
        await settle()
        if (reader := getattr(self, "reader", None)) and reader.done() and not reader.cancelled():
            reader.result()  # if `finish` raised, that is the better thing to hear
        expect(f"The calls are {self.names}.\nRunning {when}", self.active, names)

    def reported(self, kind: type) -> list[str]:
        return [event.call.id for event in self.events if isinstance(event, kind)]


@EXERCISE.rule
async def early(dice: Dice) -> None:
    """`offer` starts a call at once if `self.read_only` accepts it, and returns a list of what it started."""
    bench = Bench(dice, *["read"] * dice.randint(2, 4))
    await bench.expect_running("while the reply streams", bench.names)
    expect("The calls that `offer` said it had started", bench.reported(ToolStarted), bench.names)


@EXERCISE.rule
async def not_too_early(dice: Dice) -> None:
    """But it starts no write, and no read that comes after a write."""
    reads = dice.randint(1, 3)
    bench = Bench(dice, *["read"] * reads, "write", "read")
    await bench.expect_running("while the reply streams", bench.names[:reads])


@EXERCISE.rule
async def takes_turns(dice: Dice) -> None:
    """`finish` runs the rest. A write runs alone, after every call before it; neighbouring reads run
    together."""
    bench = Bench(dice, "read", "read", "write", "write", "read", "read", "write")
    bench.end_reply()
    for start, end in [(0, 2), (1, 2), (2, 3), (3, 4), (4, 6), (5, 6), (6, 7)]:
        await bench.expect_running(f"once the first {start} have ended", bench.names[start:end])
        await bench.let_go(bench.names[start])


@EXERCISE.rule
async def in_order(dice: Dice) -> None:
    """It yields the `ToolStarted` of each call that it starts, and every call's `ToolFinished` in the order
    of the calls, whichever ends first."""
    bench = Bench(dice, "read", "read", "read", "write", *dice.choices(["read", "write"], k=3))
    reader = bench.end_reply()
    await bench.let_go(*reversed(bench.names))
    await reader
    expect("The order of the results", bench.reported(ToolFinished), bench.names)
    expect("The calls reported as started", bench.reported(ToolStarted), bench.names)


@EXERCISE.rule
async def bounded(dice: Dice) -> None:
    """`self.running` never holds more than `MAX_PARALLEL_CALLS`."""
    bench = Bench(dice, *["read"] * (MAX_PARALLEL_CALLS + dice.randint(1, 5)))
    await settle()
    expect(f"Calls running, of {len(bench.names)} reads", len(bench.active), MAX_PARALLEL_CALLS)


def speaking(*script: Event, taken: list[Event | str]) -> Events:
    async def model(request: Request) -> Events:
        try:
            for event in script:
                taken.append(event)
                yield event
        finally:
            taken.append("closed")

    return by_lines(model)(Request("", [], []))


END = Reply([], "end_turn", Usage(), "model")


@STRETCH.rule
async def regroups(dice: Dice) -> None:
    """Each `TextDelta` is one line, with its newline, however the text was cut up."""
    lines = [f"{word}\n" for word in [*dice.words(3), "", *dice.words(2)]]
    for size in (dice.randint(1, 4), 25):
        whole = "".join(lines)
        scraps = [TextDelta(whole[start : start + size]) for start in range(0, len(whole), size)]
        events = [event async for event in speaking(*scraps, END, taken=[])]
        expect(f"The events, from scraps of {size}", events, [*map(TextDelta, lines), END])


@STRETCH.rule
async def flushes(dice: Dice) -> None:
    """Other events pass through, each after any unfinished line that was being held. A `Reply` is last."""
    script: list[Event] = [TextDelta(dice.word()), ThinkingDelta(dice.word()), TextDelta(dice.word()), END]
    expect("The events", [event async for event in speaking(*script, taken=[])], script)


@STRETCH.rule
async def prompt(dice: Dice) -> None:
    """A line goes out as soon as it is whole, and closing the stream closes the inner one at once."""
    first, taken = TextDelta(f"{dice.word()}\n"), list[Event | str]()
    stream = speaking(first, TextDelta(dice.word()), END, taken=taken)
    await anext(stream)
    expect("What had been read from the model when the first line came out", taken, [first])
    await stream.aclose()
    require("closed" in taken, "Your stream was closed, but the model's is still open.")
