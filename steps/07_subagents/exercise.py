"""Chapter 7's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import asyncio
from collections.abc import Sequence

from course.exercises.task import Dice, Task, expect, expect_in, require
from minicoder.agents.subagent import MAX_FINDINGS_BYTES, report
from minicoder.events import Again, Event, Events, Reply, Stopped, ToolFinished, Usage
from minicoder.messages import Block, text, text_of
from minicoder.session import Session
from minicoder.tool import Call, Result

EXERCISE = Task(
    "Bring back only the report",
    "minicoder/agents/subagent.py",
    ("report",),
    "Write `report`, the wall between a child's context and its parent's. `child.send(prompt)` yields the "
    "child's events, and afterwards `child.stopped` says how it ended. Return a `Result`; "
    "`text_of(reply.content)` is a reply's text.",
    (
        "Read the events in one loop. `match event` picks out `Reply`, `ToolFinished` and `Again`.",
        "An `Output(MAX_FINDINGS_BYTES)` takes bytes with `add`, and its `str` keeps only both ends of them.",
        'Keep two strings: the latest reply, and what came before it. On `Again("cut_reply")` add the '
        "first to "
        "the second; on any other `Again`, empty the second.",
    ),
)

STRETCH = Task(
    "Race the children",
    "stretch.py",
    ("race",),
    "Sometimes any good answer will do. Write `race(children, prompt)`, which gives one job to several "
    "sessions at once, through `report`, and pays for no more than it needs.",
    (
        "Make a task of each `report`. `asyncio.as_completed` hands them over as they end.",
        "Cancel the tasks in a `finally`, which also runs when the race itself is cancelled.",
        "`cancel()` only asks. `await asyncio.gather(*tasks, return_exceptions=True)` waits until it is "
        "done.",
    ),
)


async def race(children: Sequence[Session], prompt: str) -> Result:
    tasks = [asyncio.create_task(report(child, prompt, lambda _: None)) for child in children]
    failures = []
    try:
        for ending in asyncio.as_completed(tasks):
            result = await ending
            if not result.is_error:
                return result
            failures.append(result.text)
        return Result.error("\n\n".join(failures))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


FINISHED = Stopped("finished")


class Child:
    """A session that plays these events, after `delay` turns of the event loop."""

    def __init__(self, *script: Event, delay: float = 0) -> None:
        self.script, self.delay, self.session = script, delay, Session(self.turn)
        self.heard, self.running = "", False

    async def turn(self, prompt: Sequence[Block]) -> Events:
        self.heard, self.running = text_of(prompt), True
        try:
            while self.delay > 0:
                self.delay -= 1
                await asyncio.sleep(0)
            for event in self.script:
                yield event
        finally:
            self.running = False

    async def report(self) -> Result:
        return await report(self.session, "Look.", lambda _: None)


def says(words: str) -> Reply:
    return Reply([text(words)], "end_turn", Usage(), "model")


def works(words: str, found: str) -> list[Event]:
    return [says(words), ToolFinished(Call("id", "Read", {}), Result(found)), Again("tool_results")]


@EXERCISE.rule
async def shows(dice: Dice) -> None:
    """The child is sent the prompt, and each of its events goes to `show`."""
    child, prompt, shown = (
        Child(*works(*dice.words(2)), says(dice.word()), FINISHED),
        dice.word(),
        list[Event](),
    )
    await report(child.session, prompt, shown.append)
    expect("The child's prompt", child.heard, prompt)
    expect("The events shown", shown, list(child.script))


@EXERCISE.rule
async def only_the_last(dice: Dice) -> None:
    """If it stopped as "finished", the result is the text of its last `Reply`, and nothing else."""
    last = dice.word()
    child = Child(*works(*dice.words(2)), *works(*dice.words(2)), says(last), FINISHED)
    expect("What the parent gets", await child.report(), Result(last))


@EXERCISE.rule
async def joins(dice: Dice) -> None:
    """A last message that was cut off comes as several replies, with `Again("cut_reply")` between them. They
    are joined, with nothing added."""
    one, two, three = dice.words(3)
    cut = Again("cut_reply")
    child = Child(
        says(dice.word()), cut, *works(*dice.words(2)), says(one), cut, says(two), cut, says(three), FINISHED
    )
    expect("What the parent gets", await child.report(), Result(one + two + three))


@EXERCISE.rule
async def salvages(dice: Dice) -> None:
    """Any other stop gives an error, which holds its `reason` and `detail`, and the text of the replies and
    tool results so far. Of those it keeps about `MAX_FINDINGS_BYTES` at most."""
    said, found, detail = dice.words(3)
    result = await Child(*works(said, found), Stopped("turn_limit", detail)).report()
    expect("is_error, when the child ran out of turns", result.is_error, True)
    expect_in("What the parent gets", result.text, "turn_limit", detail, said, found)
    size = len((await Child(*works(said, found * MAX_FINDINGS_BYTES), Stopped("stuck")).report()).text)
    require(size < 2 * MAX_FINDINGS_BYTES, f"A failed child put {size:,} characters in its parent's context.")


@EXERCISE.rule
async def passes_a_stop_on(dice: Dice) -> None:
    """If the reason is "hook", the result's `stop` is the detail, which ends the parent too. Otherwise it is
    the empty string."""
    detail = dice.word()
    expect("`stop`, after a hook", (await Child(Stopped("hook", detail)).report()).stop, detail)
    expect("`stop`, after an error", (await Child(Stopped("error", detail)).report()).stop, "")


ENDLESS = float("inf")


@STRETCH.rule
async def first_good(dice: Dice) -> None:
    """It returns the first result to arrive that is not an error."""
    best, prompt = dice.words(2)
    children = [Child(says(dice.word()), FINISHED, delay=90), Child(Stopped("error"), delay=1)]
    children.append(Child(says(best), FINISHED, delay=30))
    expect("The result", await race([child.session for child in children], prompt), Result(best))
    expect("The children's prompts", [child.heard for child in children], [prompt] * 3)


@STRETCH.rule
async def all_fail(dice: Dice) -> None:
    """If all fail, it returns one error that holds the text of each."""
    details = dice.words(3)
    result = await race([Child(Stopped("error", detail)).session for detail in details], "Look.")
    expect("is_error", result.is_error, True)
    expect_in("The error's text", result.text, *details)


@STRETCH.rule
async def tidy(dice: Dice) -> None:
    """By the time it ends, even by being cancelled, every child has been stopped."""
    slow = Child(delay=ENDLESS)
    await race([slow.session, Child(says(dice.word()), FINISHED, delay=5).session], "Look.")
    require(not slow.running, "The race has returned, but a loser is still running.")
    slow = Child(delay=ENDLESS)
    racing = asyncio.create_task(race([slow.session], "Look."))
    while not slow.running and not racing.done():
        await asyncio.sleep(0)
    racing.cancel()
    await asyncio.wait([racing])
    require(not slow.running, "The race was cancelled, but its child is still running.")
