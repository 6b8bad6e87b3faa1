"""The exercises of this chapter, with their checks. It gives both answers away."""

from contextlib import aclosing
from pathlib import Path

from course.exercises.scenes import play, quoting
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, expect_in, require
from minicoder.events import CallReady, Event, Events, Reply, TextDelta
from minicoder.model import Model, Request
from minicoder.tool import Call
from mock_model.script import call

EXERCISE = Extension(
    title="Stream whole lines",
    brief="A log or a chat room wants lines, not scraps of words. Write `by_lines(model)`, a model "
    "that streams what `model` does, with the text regrouped.",
    hints=(
        "Return an async generator function that takes a request, and keep the unfinished line in "
        "a string.",
        'One delta may finish several lines: `*lines, held = (held + event.text).split("\\n")`.',
        "Read the inner stream under `async with aclosing(model(request))`, so that closing yours "
        "closes it.",
    ),
    function="by_lines",
    edits=[
        Edit(
            "main.py",
            "from minicoder.console",
            "from extension import by_lines\nfrom minicoder.console",
        ),
        Edit("main.py", "anthropic_model(MODEL)", "by_lines(anthropic_model(MODEL))"),
    ],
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


END = Reply([], "end_turn")


def speaking(script: list[Event], taken: list[Event | str]) -> Events:
    async def model(request: Request) -> Events:
        try:
            for event in script:
                taken.append(event)
                yield event
        finally:
            taken.append("closed")

    return by_lines(model)(Request("", [], []))


@EXERCISE.rule
async def regroups(dice: Dice) -> None:
    """Each `TextDelta` is one line, with its newline, however the text was cut up."""
    lines = [f"{word}\n" for word in [*dice.words(3), "", *dice.words(2)]]
    whole = "".join(lines)
    for size in (dice.randint(1, 4), 25):
        scraps = [TextDelta(whole[start : start + size]) for start in range(0, len(whole), size)]
        events = [event async for event in speaking([*scraps, END], [])]
        expect(f"The events, from scraps of {size}", events, [*map(TextDelta, lines), END])


@EXERCISE.rule
async def flushes(dice: Dice) -> None:
    """Other events pass through, each after any unfinished line that was being held."""
    ready = CallReady(Call(dice.word(), "Read", {}))
    script: list[Event] = [TextDelta(dice.word()), ready, TextDelta(dice.word()), END]
    expect("The events", [event async for event in speaking(script, [])], script)


@EXERCISE.rule
async def at_once(dice: Dice) -> None:
    """A line goes out as soon as it is whole, and closing the stream closes the inner one."""
    first, taken = TextDelta(f"{dice.word()}\n"), list[Event | str]()
    stream = speaking([first, TextDelta(dice.word()), END], taken)
    await anext(stream)
    expect("What had been read from the model when the first line came out", taken, [first])
    await stream.aclose()
    require("closed" in taken, "Your stream was closed, but the model's is still open.")


SCHEDULER = "minicoder/scheduler.py"
IN_TURN = '''\
        """Only ever from the head of the queue, so that nothing overtakes a write."""
        started = []
        while self.waiting and self.read_only(self.waiting[0]):
            started.append(self.start_next())
        return started
'''
OVERTAKING = '''\
        """A read need not wait for a call that has nothing to do with it."""
        started = []
        ahead: list[Call] = []
        for call in list(self.waiting):
            if self.read_only(call) and not any(self.clash(call, other) for other in ahead):
                self.waiting.remove(call)
                self.waiting.insert(0, call)
                started.append(self.start_next())
            else:
                ahead.append(call)
        return started

    def clash(self, read: Call, other: Call) -> bool:
        try:
            wanted = self.tools[read.name].access(read)
            touched = self.tools[other.name].access(other)
        except Exception:
            return True
        if touched.kind == "run":  # a command may change anything
            return True
        return Path(touched.target).resolve() == Path(wanted.target).resolve()
'''

STRETCH = Repair(
    title="The search that found nothing",
    brief="This agent has learnt to start more of its reads early. Now it writes a file, searches "
    "for what it wrote, and finds nothing, though the file is there.",
    hints=(
        "The messages look innocent. Look at the timeline.",
        "Compare the order in which the calls ran with the order in which they were made.",
        "What is the target of a search, and what is the target of the write?",
    ),
    edits=[
        Edit(SCHEDULER, "Sequence\n\n", "Sequence\nfrom pathlib import Path\n\n"),
        Edit(SCHEDULER, IN_TURN, OVERTAKING),
    ],
    scene=Scene(
        ["Note the odd cents as a TODO in docs/plan.md, and list every TODO."],
        ("--yes",),
        replies=[
            [
                call("Write", file_path="docs/plan.md", content="TODO: share out the odd cents\n"),
                call("Grep", pattern="TODO"),
                call("Read", file_path="README.md"),
            ],
            quoting("{0} The search for TODO gave: {1}"),
        ],
        pace=80,
    ),
    cause="A read could overtake a write unless both had the same target. But a search's target is "
    "a folder, and it reads every file under it, so it ran before the write that it should have "
    "seen.",
    fix=[
        Edit(
            SCHEDULER,
            ".resolve() == Path(wanted.target).resolve()",
            ".resolve().is_relative_to(Path(wanted.target).resolve())",
        )
    ],
)


@STRETCH.rule
def as_if_in_order(dice: Dice) -> None:
    """Each call gives what it would if the calls ran one by one."""
    folder, name, word = dice.words(3)
    path = f"{folder}/deep/{name}"
    looks = [call("Grep", pattern=word), call("Glob", pattern="**/*", path=folder)]
    looks.append(call("Read", file_path=f"./{path}"))
    for look in looks:
        write = call("Write", file_path=path, content=word)
        seen = play(Scene(["Go."], ("--yes",), replies=[[write, look, dice.word() * 9], "Done."]))
        wanted = name if look["name"] == "Glob" else word
        expect_in(f"The result of {look['name']}, after the Write", seen.results()[1], wanted)
        Path(path).unlink()


@STRETCH.rule
def still_early(dice: Dice) -> None:
    """A read of one file still starts ahead of a write to another."""
    old, new = dice.words(2)
    calls = [call("Write", file_path=new, content="new"), call("Read", file_path=old)]
    printed = play(Scene(["Go."], ("--yes",), {old: "old"}, [calls, "Done."])).printed
    require(printed.find("* Read") < printed.find("* Write"), "The Read waited for the Write.")
