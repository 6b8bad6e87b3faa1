"""The exercises of this chapter, with their checks. It gives both answers away."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from course.exercises.scenes import play, quoting
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, require
from minicoder.events import Again, Event, Events, Stopped, ToolFinished
from minicoder.loop import Turn
from minicoder.messages import Block
from minicoder.tool import Call, Result
from mock_model.script import call

EXERCISE = Extension(
    title="Notice when it is stuck",
    brief="A model that repeats itself can burn 200 replies before the limit stops it. Write "
    "`unstuck(turn, limit)`, a `Turn` that watches the events of another and ends it sooner. A "
    "round is all that comes before an `Again`.",
    hints=(
        "`Session.send` also watches a turn from outside, and ends it by closing it.",
        "Collect each `ToolFinished` as (name, input, result), without the id, which is always "
        "new. At an `Again`, compare the list with the one before.",
        "Keep the lists and the count inside the inner function, so that each prompt starts "
        "afresh. Leave the `aclosing` block by `return`.",
    ),
    function="unstuck",
    edits=[
        Edit(
            "main.py",
            "from minicoder.console",
            "from extension import unstuck\nfrom minicoder.console",
        ),
        Edit(
            "main.py",
            "    return Session(partial(run, agent, open_history(ROOT, options.resume)),",
            "    turn = partial(run, agent, open_history(ROOT, options.resume))\n"
            "    return Session(unstuck(turn, limit=3),",
        ),
    ],
)


def unstuck(turn: Turn, limit: int) -> Turn:
    async def run(prompt: Sequence[Block]) -> Events:
        previous: list[object] = []
        current: list[object] = []
        alike = 0
        async with aclosing(turn(prompt)) as events:
            async for event in events:
                if isinstance(event, ToolFinished):
                    current.append((event.call.name, event.call.input, event.result))
                if isinstance(event, Again):
                    alike = alike + 1 if current == previous else 1
                    if current and alike >= limit:
                        yield Stopped("error", f"Stuck: {limit} rounds in a row were the same.")
                        return
                    previous, current = current, []
                yield event

    return run


class Rut:
    """A turn of rounds such as "a1", in which the call a gave the result 1, or "-" for no call."""

    def __init__(self, dice: Dice, rounds: list[str], limit: int) -> None:
        self.script: list[Event] = []
        for each in rounds:
            if each != "-":
                made = Call(dice.word(), "Bash", {"command": each[0]})
                self.script.append(ToolFinished(made, Result(each[1])))
            self.script.append(Again("cut_reply" if each == "-" else "tool_results"))
        self.script.append(Stopped("finished"))
        self.open = False
        self.watched = unstuck(self.turn, limit)

    async def turn(self, prompt: Sequence[Block]) -> Events:
        self.open = True
        try:
            for event in self.script:
                yield event
        finally:
            self.open = False

    async def events(self) -> list[Event]:
        return [event async for event in self.watched([])]


@EXERCISE.rule
async def stops(dice: Dice) -> None:
    """When `limit` rounds in a row have had the same calls, by name and input, with the same
    results, a `Stopped("error", ...)` takes the place of the `Again`. The inner turn is closed."""
    limit = dice.randint(2, 5)
    rut = Rut(dice, ["b1", *["a1"] * 9], limit)
    *before, last = await rut.events()
    expect(f"Events before the last, with limit={limit}", len(before), 2 * limit + 1)
    expect("Those events", before, rut.script[: len(before)])
    require(isinstance(last, Stopped) and last.reason == "error", f"The last event is {last}.")
    require(not rut.open, "Your turn has ended, but the inner one is still open.")


@EXERCISE.rule
async def lets_be(dice: Dice) -> None:
    """Otherwise every event passes through. A new result is progress, a different round starts
    the count again, and rounds with no calls never stop it."""
    for rounds in ("a1 a2 a3 a4", "a1 b1 c1 d1", "a1 a1 b1 a1 a1", "- - - -"):
        rut = Rut(dice, rounds.split(), 3)
        events = await rut.events()
        require(events == rut.script, f"With limit=3, calls and results {rounds} gave {events}.")


@EXERCISE.rule
async def afresh(dice: Dice) -> None:
    """Each prompt starts the count afresh."""
    rut = Rut(dice, ["a1", "a1"], 3)
    await rut.events()
    expect("The end of the second prompt", (await rut.events())[-1], Stopped("finished"))


QUIETLY = """\
                if attempt == 0:  # most failures pass at once, and are not worth a message
                    continue
"""
ENTRY = [
    call("Bash", command="echo 'Ada,taxi,18.00' >> paid.csv"),
    call("Bash", command="cat paid.csv"),
]

STRETCH = Repair(
    title="Paid twice",
    brief="This agent has learnt to get over a single failure without troubling the user. Now, on "
    "a bad connection, a line that the model adds to a file once is sometimes there twice.",
    hints=(
        "Count the commands on the timeline, and then the calls in the conversation.",
        "The first reply broke off. What became of the call that had already arrived whole?",
        "The printer is not the only reader of `Retrying`. Find the other.",
    ),
    edits=[
        Edit(
            "minicoder/retry.py",
            "                yield Retrying(",
            QUIETLY + "                yield Retrying(",
        )
    ],
    scene=Scene(
        ["Record that Ada paid 18.00 for the taxi."],
        ("--yes",),
        replies=[ENTRY, ENTRY, quoting("I added one line, and paid.csv now holds:\n{1}")],
        faults=["close"],
    ),
    cause="`Retrying` is not only a message: it tells the loop to drop the calls of the reply that "
    "broke. Without it they stayed in the queue, and ran along with those of the new reply. The "
    "event has to be sent. Whether to show it is the printer's business.",
    fix=[
        Edit(
            "minicoder/retry.py",
            "                    continue\n",
            "                    yield Retrying(str(error), 0)\n                    continue\n",
        ),
        Edit(
            "minicoder/printer.py",
            "case Retrying(error, seconds):",
            "case Retrying(error, seconds) if seconds > 0:",
        ),
    ],
)


@STRETCH.rule
def once(dice: Dice) -> None:
    """However a request fails, the agent does only what the model's finished replies ask for."""
    name, dropped, kept = dice.words(3)
    replies = [
        [call("Bash", command=f"echo {word} >> {name}"), call("Glob", pattern="*")]
        for word in (dropped, kept)
    ]
    fault = dice.choice(["close", "overloaded-midstream"])
    play(Scene(["Go."], ("--yes",), replies=[*replies, "Done."], faults=[fault]))
    expect("The lines of the file", Path(name).read_text().split(), [kept])


@STRETCH.rule
def quiet(dice: Dice) -> None:
    """A single failure is still not shown to the user, and a second in a row still is."""
    word = dice.word()
    printed = play(Scene(["Go."], replies=[word], faults=["529"])).printed
    require("Overloaded" not in printed, "The user was told of a single failure.")
    printed = play(Scene(["Go."], replies=[word], faults=["529", "529"])).printed
    require("Overloaded" in printed, "After two failures, the user was still told nothing.")
