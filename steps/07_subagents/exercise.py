"""The exercises of this chapter, with their checks. It gives both answers away."""

import asyncio
from collections.abc import Callable, Sequence

from course.exercises.scenes import play
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, expect_in, require
from minicoder.events import Events, Reply, Stopped, Usage
from minicoder.messages import Block, text, text_of
from minicoder.session import Budget, Session
from minicoder.settings import Mode
from minicoder.subagent import report
from minicoder.tool import Access, Arguments, Call, Result, Tool, define
from mock_model.script import call

EXERCISE = Extension(
    title="Race the children",
    brief="Sometimes any good answer will do. Write `race_tool(spawn)`, a tool that tries several "
    "ways to find something at once, through `report`, and pays for no more than it needs.",
    hints=(
        "Make a task of each `report`. `asyncio.as_completed` hands them over as they end.",
        "Cancel the tasks in a `finally`, which also runs when the race itself is cancelled.",
        "`cancel()` only asks. `await asyncio.gather(*tasks, return_exceptions=True)` waits until "
        "it is done.",
    ),
    function="race_tool",
    edits=[
        Edit(
            "main.py",
            "from minicoder.console",
            "from extension import race_tool\nfrom minicoder.console",
        ),
        Edit(
            "main.py",
            "        turn = self.turn(history, self.policy, [agent_tool(self.child_session)])",
            "        more = [agent_tool(self.child_session), race_tool(self.child_session)]\n"
            "        turn = self.turn(history, self.policy, more)",
        ),
    ],
)


def race_tool(spawn: Callable[[Mode], Session]) -> Tool:
    class Race(Arguments):
        """Try several ways to find one thing, a sub-agent for each. The first report wins."""

        prompts: list[str]

    async def run(args: Race) -> Result:
        jobs = [report(spawn("plan"), prompt, lambda event: None) for prompt in args.prompts]
        tasks = [asyncio.create_task(job) for job in jobs]
        failures = []
        try:
            for ending in asyncio.as_completed(tasks):
                result = await ending
                if not result.is_error:
                    return result
                failures.append(result.text)
            return Result("\n\n".join(failures), is_error=True)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    return define(Race, run, lambda args: Access("internal", "explore", read_only=True))


class Track:
    """A child that is told "30 finished kato" waits 30 ticks of the event loop, and so ends."""

    def __init__(self) -> None:
        self.modes: list[Mode] = []
        self.running = 0
        self.tool = race_tool(self.spawn)

    def spawn(self, mode: Mode) -> Session:
        self.modes.append(mode)
        return Session(self.turn, Budget())

    async def turn(self, prompt: Sequence[Block]) -> Events:
        ticks, ending, word = text_of(prompt).split()
        self.running += 1
        try:
            for _ in range(int(ticks)):
                await asyncio.sleep(0)
        finally:
            self.running -= 1
        yield Reply([text(word)], "end_turn", Usage())
        yield Stopped("finished" if ending == "finished" else "error")

    async def race(self, *prompts: str) -> Result:
        return await self.tool.run(Call("id", "Race", {"prompts": list(prompts)}))


@EXERCISE.rule
async def first_good(dice: Dice) -> None:
    """It is named `Race`, and takes `prompts`, a list. Each goes to a child of its own, in "plan"
    mode, and the result is the first to arrive that is not an error."""
    track, (slow, failed, best) = Track(), dice.words(3)
    expect("The tool's name", track.tool.name, "Race")
    result = await track.race(f"90 finished {slow}", f"1 error {failed}", f"30 finished {best}")
    expect("The result", result, Result(best))
    expect("The children's modes", track.modes, ["plan"] * 3)


@EXERCISE.rule
async def all_fail(dice: Dice) -> None:
    """If all fail, it returns one error that holds the text of each."""
    words = dice.words(3)
    result = await Track().race(*[f"1 error {word}" for word in words])
    expect("is_error", result.is_error, True)
    expect_in("The error's text", result.text, *words)


@EXERCISE.rule
async def tidy(dice: Dice) -> None:
    """By the time it ends, even by being cancelled, every child has been stopped."""
    track, endless = Track(), f"{10**12} finished {dice.word()}"
    await track.race(endless, f"5 finished {dice.word()}")
    require(not track.running, "The race has returned, but a loser is still running.")
    racing = asyncio.create_task(track.race(endless))
    while not track.running and not racing.done():
        await asyncio.sleep(0)
    racing.cancel()
    await asyncio.wait([racing])
    require(not track.running, "The race was cancelled, but its child is still running.")


SUBAGENT = "minicoder/subagent.py"
STEP = '''\
def step(event: ToolFinished) -> str:
    """A call and the opening of its result, so that the parent can see what a report rests on."""
    opening = event.result.text.strip().split("\\n\\n")[0]
    return f"- {event.call.name} {event.call.input}: {opening}"


async def report('''
COLUMNS = "".join(f"COLUMN_{number} = {list(range(20))}\n\n" for number in range(12))

STRETCH = Repair(
    title="The children that saved nothing",
    brief="This agent's sub-agents have learnt to show their working. Their answers are still "
    "right, but the main conversation now fills up as fast as if it had no sub-agents.",
    hints=(
        "Follow the size of the main agent's requests. Which message makes it jump?",
        "Open the result of an Agent call. How much of it did the child write?",
        "`step` looks for a blank line. What does Read make of a file's blank lines?",
    ),
    edits=[
        Edit(SUBAGENT, "Reply, ToolStarted", "Reply, ToolFinished, ToolStarted"),
        Edit(SUBAGENT, "async def report(", STEP),
        Edit(SUBAGENT, '    start = words = ""\n', '    start = words = ""\n    steps = []\n'),
        Edit(
            SUBAGENT,
            "        show(event)\n",
            "        show(event)\n"
            "        if isinstance(event, ToolFinished):\n"
            "            steps.append(step(event))\n",
        ),
        Edit(
            SUBAGENT, "return Result(words)", 'return Result("\\n".join([words, "Steps:", *steps]))'
        ),
    ],
    scene=Scene(
        ["Explore importers/ and reports/ for DEFAULT_CURRENCY."],
        files={
            "importers/bank.py": f'DEFAULT_CURRENCY = "EUR"\n\n{COLUMNS}',
            "reports/trip.py": f'DEFAULT_CURRENCY = "USD"\n\n{COLUMNS}',
        },
    ),
    cause="The opening of a result was all of it up to a blank line. Read numbers every line, so "
    "none is blank, and whole files rode back on the report. What leaves a child needs a limit "
    "that does not depend on what the text looks like.",
    fix=[Edit(SUBAGENT, '.split("\\n\\n")[0]', "[:100]")],
)


def reported(dice: Dice, files: dict[str, str], words: str) -> str:
    job = call("Agent", description="Look", prompt=dice.word())
    reads = [call("Read", file_path=name) for name in files]
    return play(Scene(["Go."], files=files, replies=[job, reads, words, "Done."])).results()[0]


@STRETCH.rule
def small(dice: Dice) -> None:
    """Whatever a child reads, two calls add less than 2,000 characters to its report."""
    files = {dice.word(): "\n\n".join(dice.words(900)), dice.word(): " ".join(dice.words(900))}
    size = len(reported(dice, files, "Nothing."))
    require(size < 2000, f"A child said one word, and its parent was sent {size:,} characters.")


@STRETCH.rule
def shows_working(dice: Dice) -> None:
    """The parent still gets the child's whole message, each call, and how its result began."""
    name, content = dice.words(2)
    words = " ".join(dice.words(300))
    expect_in("The report", reported(dice, {name: content}, words), name, content, words)
