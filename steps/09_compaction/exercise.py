"""Chapter 9's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import copy
from collections.abc import Callable, Sequence
from typing import Literal

from course.exercises.task import Dice, Task, expect, require
from minicoder.compaction.prune import (
    CLEARED,
    SUPERSEDED,
    clear_old,
    drop_superseded,
    estimate,
    newest_first,
    stubbed,
)
from minicoder.messages import Message, text, text_of
from minicoder.tool import Access, Arguments, Result, Tool, define

EXERCISE = Task(
    "Make room without a model",
    "minicoder/compaction/prune.py",
    ("drop_superseded", "clear_old"),
    "Write the two cheap layers, `drop_superseded` and `clear_old`. `newest_first` yields each call with its "
    "access and its `tool_result` block, whose `is_error` key marks a failure. `stubbed(messages, ids, "
    "stub)` returns a copy in which those calls' results are the stub. Leave the list that you are given "
    "as it is.",
    (
        "Both walk `newest_first`, collect the ids of calls, and end with `stubbed`.",
        "`json.dumps([call.name, call.input], sort_keys=True)` makes a key for a set of the calls seen "
        "so far.",
        "In `clear_old`, take `weigh(result)` off `room` for every result; once that is below 0, the "
        "rest are old. Stub `messages[:-1]`, and put `messages[-1:]` back.",
    ),
)

STRETCH = Task(
    "Drop what is no longer true",
    "stretch.py",
    ("drop_outdated",),
    "Once a file has been edited, an earlier reading of it is worse than bulky: it is wrong. Write "
    "`drop_outdated(messages, tools, stub)`, one more layer in the manner of `drop_superseded`.",
    (
        "Going from newest to oldest, you meet a write before the reads that it outdates.",
        "Keep a set of the targets written so far, and a set of the ids to stub.",
        'A write counts only if `not result["is_error"]`.',
    ),
)


def drop_outdated(messages: list[Message], tools: Sequence[Tool], stub: str) -> list[Message]:
    written, old = set[str](), set[str]()
    for call, access, result in newest_first(messages, tools):
        if access.kind == "write" and not result["is_error"]:
            written.add(access.target)
        elif access.kind == "read" and access.target in written:
            old.add(call.id)
    return stubbed(messages, old, stub)


class Do(Arguments):
    verb: str
    target: str


KINDS: dict[str, Literal["read", "run", "write", "internal"]] = {
    "read": "read",
    "cat": "run",
    "test": "run",
    "edit": "write",
    "ask": "internal",
}


async def never(args: Do) -> Result:
    raise AssertionError("Compaction runs no tool.")


TOOLS = [define(Do, never, lambda do: Access(KINDS[do.verb], do.target, do.verb in ("read", "cat")))]
Layer = Callable[[list[Message]], list[Message]]


def history(dice: Dice, steps: str) -> list[Message]:
    """One round for each step of "read a, edit a fails". Every result is the same size."""
    messages: list[Message] = [{"role": "user", "content": [text(dice.word())]}]
    salt = dice.word()
    for number, step in enumerate(steps.split(", ")):
        verb, target, *fails = step.split()
        fields = [("verb", verb), ("target", salt + target)]
        id, arguments = dice.word(), dict(fields[::-1] if number % 2 else fields)
        messages += [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": id, "name": "Do", "input": arguments}],
            },
            {"role": "user", "content": [Result(dice.word() * 100, bool(fails)).block(id)]},
        ]
    return messages


def expect_stubs(dice: Dice, layer: Layer, stub: str, steps: str, fates: str) -> None:
    messages = history(dice, steps)
    before, after = copy.deepcopy(messages), layer(messages)
    require(messages == before, "The original list was changed. A batch that fails must leave no mark.")
    expect("The number of messages", len(after), len(before))
    seen = []
    for old, new in zip(before[2::2], after[2::2], strict=True):
        words = [text_of(block["content"]) for block in new["content"] if block["type"] == "tool_result"]
        seen.append("kept" if new == old else "stub" if words == [stub] else f"changed to {words}")
    expect(f"What became of the results of: {steps}", ", ".join(seen), fates)


def superseding(messages: list[Message]) -> list[Message]:
    return drop_superseded(messages, TOOLS)


def clearing(dice: Dice, results: float) -> Layer:
    room = results * estimate(history(dice, "read a")[-1:])
    return lambda messages: clear_old(messages, TOOLS, room)


@EXERCISE.rule
def superseded(dice: Dice) -> None:
    """`drop_superseded` stubs a result as `SUPERSEDED` if a later call has the same name and input, in
    whatever order its keys come."""
    expect_stubs(dice, superseding, SUPERSEDED, "read a, read b, read a", "stub, kept, kept")
    count = dice.randint(2, 5)
    expect_stubs(dice, superseding, SUPERSEDED, "read a, " * count + "read a", "stub, " * count + "kept")


@EXERCISE.rule
def only_looks(dice: Dice) -> None:
    """That later call must have succeeded, and only looked: its access is "read", or a `read_only` "run"."""
    expect_stubs(dice, superseding, SUPERSEDED, "read a, read a fails", "kept, kept")
    expect_stubs(dice, superseding, SUPERSEDED, "cat a, test a, cat a, test a", "stub, kept, kept, kept")


@EXERCISE.rule
def cleared(dice: Dice) -> None:
    """`clear_old` keeps the newest results for as long as their sizes, by `weigh`, add up to no more than
    `room`. It stubs the older ones as `CLEARED`. Every result counts towards the sum, even one that the next
    rule spares."""
    fit = dice.randint(2, 4)
    steps, fates = ", ".join(f"read {name}" for name in "abcdef"), ["stub"] * (6 - fit) + ["kept"] * fit
    expect_stubs(dice, clearing(dice, fit + 0.5), CLEARED, steps, ", ".join(fates))


@EXERCISE.rule
def spared(dice: Dice) -> None:
    """But it spares "internal" calls, such as a question to the user, which nothing can bring back, and the
    last message, which the model has yet to see."""
    expect_stubs(dice, clearing(dice, 1.5), CLEARED, "ask a, read b, read c", "kept, stub, kept")
    expect_stubs(dice, clearing(dice, 0), CLEARED, "read a, read b", "stub, kept")


def expect_outdated(dice: Dice, steps: str, fates: str) -> None:
    stub = dice.word()
    expect_stubs(dice, lambda messages: drop_outdated(messages, TOOLS, stub), stub, steps, fates)


@STRETCH.rule
def outdated(dice: Dice) -> None:
    """In the copy that it returns, the result of a "read" is `stub` if a later "write" has the same
    target."""
    expect_outdated(dice, "read a, read b, read a, edit a", "stub, kept, stub, kept")


@STRETCH.rule
def still_true(dice: Dice) -> None:
    """All else is kept: reads since the last write, the writes themselves, and reads before one that
    failed."""
    expect_outdated(dice, "edit a, read a, edit a, read a", "kept, stub, kept, kept")
    expect_outdated(dice, "read a, edit a fails", "kept, kept")
