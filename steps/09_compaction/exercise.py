"""The exercises of this chapter, with their checks. It gives both answers away."""

import copy
import os

from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, require
from minicoder.compaction.prune import newest_first, stubbed
from minicoder.compaction.summary import summarised
from minicoder.events import Events, Reply, Usage
from minicoder.messages import Message, text, text_of
from minicoder.model import Request
from minicoder.tool import Result

CONTEXT = "minicoder/compaction/context.py"

EXERCISE = Extension(
    title="Drop what is no longer true",
    brief="Once a file has been edited, an earlier reading of it is worse than bulky: it is wrong. "
    "Write `drop_outdated(messages, stub)`, one more layer in the manner of `drop_superseded`.",
    hints=(
        "Going from newest to oldest, you meet a write before the reads that it outdates.",
        "Keep a set of the paths written so far, and a set of the ids to stub. `os.path.abspath` "
        "gives a path one spelling.",
        "A call does not say whether it failed. First collect the ids of the results that are not "
        "errors.",
    ),
    function="drop_outdated",
    edits=[
        Edit(
            CONTEXT,
            "from minicoder.compaction.prune",
            "from extension import drop_outdated\nfrom minicoder.compaction.prune",
        ),
        Edit(
            CONTEXT,
            "        shorter, layer = clear_old(",
            '        messages = drop_outdated(messages, "[The file has been changed since.]")\n'
            "        shorter, layer = clear_old(",
        ),
    ],
)


def drop_outdated(messages: list[Message], stub: str) -> list[Message]:
    results = newest_first(messages, "tool_result")
    worked = {result["tool_use_id"] for result in results if not result["is_error"]}
    written, old = set(), set()
    for call in newest_first(messages, "tool_use"):
        if call["id"] not in worked or call["name"] not in ("Read", "Write", "Edit"):
            continue
        path = os.path.abspath(call["input"]["file_path"])
        if call["name"] != "Read":
            written.add(path)
        elif path in written:
            old.add(call["id"])
    return stubbed(messages, old, stub)


def history(dice: Dice, steps: str) -> list[Message]:
    """One round for each step of "Read a, Edit a fails"."""
    messages: list[Message] = [{"role": "user", "content": [text(dice.word())]}]
    for step in steps.split(", "):
        name, target, *fails = step.split()
        arguments = {"command" if name == "Bash" else "file_path": target}
        call_id = dice.word()
        call = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        result = Result(dice.word(), is_error=bool(fails))
        messages.append({"role": "assistant", "content": [call]})
        messages.append({"role": "user", "content": [result.block(call_id)]})
    return messages


def expect_fates(dice: Dice, steps: str, fates: str) -> None:
    messages, stub = history(dice, steps), dice.word()
    before = copy.deepcopy(messages)
    after = drop_outdated(messages, stub)
    require(messages == before, "The original list was changed.")
    expect("The calls", after[1::2], before[1::2])
    seen = []
    for old, new in zip(before[2::2], after[2::2], strict=True):
        words = text_of(new["content"][0]["content"])
        seen.append("kept" if new == old else words.replace(stub, "stub"))
    expect(f"What became of the results of: {steps}", ", ".join(seen), fates)


@EXERCISE.rule
def outdated(dice: Dice) -> None:
    """In the copy that it returns, the result of a Read is `stub` if a later Write or Edit has
    the same `file_path`."""
    expect_fates(dice, "Read a, Read b, Read a, Edit a", "stub, kept, stub, kept")
    expect_fates(dice, "Read a, Bash ls, Write a", "stub, kept, kept")


@EXERCISE.rule
def still_true(dice: Dice) -> None:
    """All else is kept: reads since the last write, the writes themselves, and reads before one
    that failed."""
    expect_fates(dice, "Edit a, Read a, Edit a, Read a", "kept, stub, kept, kept")
    expect_fates(dice, "Read a, Edit a fails", "kept, kept")


@EXERCISE.rule
def spellings(dice: Dice) -> None:
    """`a`, `./a` and `b/../a` are one file."""
    name = dice.word()
    expect_fates(dice, f"Read ./{name}, Read b/../{name}, Edit {name}", "stub, stub, kept")


SUMMARY = "minicoder/compaction/summary.py"
CLIPPED = '''\
def clipped(speaker: str, words: str) -> str:
    """A summary is paid for by the token, and the middle of a long output seldom matters."""
    if speaker == "Assistant" or len(words) <= 240:
        return f"{speaker}: {words}\\n"
    return f"{speaker}: {words[:120]} [...] {words[-120:]}\\n"


async def summarised('''
LOG = "".join(f"09:{minute:02} INFO added an expense to the ledger\n" for minute in range(30))

STRETCH = Repair(
    title="What the summary never saw",
    brief="This agent has learnt to make its summaries cheaper. Now, in a long task, it loses "
    "track of what it was asked and what it had found.",
    hints=(
        "Find the side requests in the trace. Is a summary wrong, or was its writer told too "
        "little?",
        "Look for `[...]` in what the summariser was sent. Whose words are missing?",
        "An earlier summary comes back in a user message. Which entries are safe to shorten?",
    ),
    edits=[
        Edit(SUMMARY, "async def summarised(", CLIPPED),
        Edit(SUMMARY, 'f"{speaker}: {words}\\n" for', "clipped(speaker, words) for"),
    ],
    scene=Scene(
        ["Go through logs/ one file at a time and report every line with ERROR."],
        ("--context-window", "6000"),
        {
            f"logs/day-{day:02}.log": LOG + f"09:30 ERROR payer {day} is unknown\n"
            for day in range(1, 25)
        },
        window=6000,
    ),
    cause="Everything but the model's own words was clipped, and that took in the user's prompts "
    "and the earlier summary, which travels in a user message. A result can be fetched again. "
    "Those cannot.",
    fix=[Edit(SUMMARY, 'speaker == "Assistant"', 'speaker != "Result"')],
)


class Summariser:
    def __init__(self, dice: Dice) -> None:
        self.summary = " ".join(dice.words(200))
        self.heard = ""

    async def __call__(self, request: Request) -> Events:
        self.heard = text_of(request.messages[0]["content"])
        yield Reply([text(self.summary)], "end_turn", Usage())


@STRETCH.rule
async def whole(dice: Dice) -> None:
    """Nothing that the agent could not find out again is kept from the summariser."""
    model, prompt = Summariser(dice), " ".join(dice.words(200))
    messages = history(dice, "Read a, Read b")
    messages[0]["content"] = [text(prompt)]
    shorter = await summarised(model, messages, 200_000)
    require(prompt in model.heard, "The summariser was not sent all that the user had asked.")
    await summarised(model, shorter + history(dice, "Read c")[1:], 200_000)
    require(model.summary in model.heard, "The second summariser lacks part of the first summary.")


@STRETCH.rule
async def cheap(dice: Dice) -> None:
    """A long result still reaches it with its start and its end, but without its middle."""
    model, words = Summariser(dice), dice.words(2001)
    messages = history(dice, "Read a, Read b")
    messages[2]["content"][0]["content"] = [text(" ".join(words))]
    await summarised(model, messages, 200_000)
    sent = [" ".join(part) in model.heard for part in (words[:2], words[999:1001], words[-2:])]
    expect("Whether the start, the middle and the end were sent", sent, [True, False, True])
