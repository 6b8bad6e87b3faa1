"""The exercises of this chapter, with their checks. It gives both answers away."""

import json
from dataclasses import replace
from pathlib import Path

from course.exercises.scenes import play
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, expect_in, require
from minicoder.hooks.runner import Hooks, Outcome
from minicoder.messages import Json
from minicoder.tool import Access, Call, Result, Tool
from mock_model.script import call

EXERCISE = Extension(
    title="Hooks after a call",
    brief="A linter has most to say just after an edit. Write `with_post_hooks(tool, hooks)`, the "
    "same tool with one more place where hooks fire: PostToolUse.",
    hints=(
        "It has the shape of `hooked`, with the two steps the other way round.",
        "`hooks.fire(event, fields)` gives an `Outcome`. Only its `block` matters here.",
        "The call has happened, and nothing may hide that. Add to the result's text with "
        "`replace`, and put only `fire` inside a `try`.",
    ),
    function="with_post_hooks",
    edits=[
        Edit(
            "minicoder/hooks/runner.py",
            '("PreToolUse", "Stop")',
            '("PreToolUse", "PostToolUse", "Stop")',
        ),
        Edit(
            "main.py",
            "from minicoder.compaction.context",
            "from extension import with_post_hooks\nfrom minicoder.compaction.context",
        ),
        Edit(
            "main.py",
            "        guard = Guard(",
            "        tools = [with_post_hooks(tool, self.hooks) for tool in tools]\n"
            "        guard = Guard(",
        ),
    ],
)


def with_post_hooks(tool: Tool, hooks: Hooks) -> Tool:
    async def run(call: Call) -> Result:
        result = await tool.run(call)
        if result.is_error:
            return result
        fields = {"tool_name": call.name, "tool_input": call.input, "tool_response": result.text}
        try:
            outcome = await hooks.fire("PostToolUse", fields)
        except Exception as error:
            return replace(result, text=f"{result.text}\nA hook failed afterwards: {error}")
        if outcome.block:
            return replace(result, text=f"{result.text}\nA hook says: {outcome.block}")
        return result

    return replace(tool, run=run)


class Rig(Hooks):
    """A tool and its hooks, which each answer as they are told."""

    def __init__(self, result: Result, outcome: Outcome | Exception) -> None:
        super().__init__(Path.cwd(), [])
        self.result = result
        self.outcome = outcome
        self.steps: list[object] = []

    async def fire(self, event: str, fields: Json) -> Outcome:
        self.steps.append((event, fields))
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome

    async def work(self, call: Call) -> Result:
        self.steps.append("the tool")
        return self.result

    async def use(self, arguments: Json) -> Result:
        tool = Tool("Edit", "", {}, self.work, lambda call: Access("write", "file"))
        return await with_post_hooks(tool, self).run(Call("id", "Edit", arguments))


@EXERCISE.rule
async def fires(dice: Dice) -> None:
    """After the tool has run, it fires "PostToolUse" with `tool_name`, `tool_input`, and the
    result's text as `tool_response`. If no hook objects, the result is unchanged."""
    result, arguments = Result(dice.word()), {"word": dice.word()}
    rig = Rig(result, Outcome())
    expect("The result", await rig.use(arguments), result)
    fields = {"tool_name": "Edit", "tool_input": arguments, "tool_response": result.text}
    expect("What happened", rig.steps, ["the tool", ("PostToolUse", fields)])


@EXERCISE.rule
async def only_success(dice: Dice) -> None:
    """A result that is an error fires nothing."""
    rig = Rig(Result(dice.word(), is_error=True), Outcome())
    expect("The result", await rig.use({}), rig.result)
    expect("What happened", rig.steps, ["the tool"])


@EXERCISE.rule
async def too_late(dice: Dice) -> None:
    """It is too late to block. A hook's `block`, or the message of an exception from `fire`, is
    added to the text, and the result is still no error, or the model would do it all again."""
    done, why = dice.words(2)
    for outcome in (Outcome(block=why), ValueError(why)):
        result = await Rig(Result(done), outcome).use({})
        expect_in(f"The text, after {outcome!r}", result.text, done, why)
        expect("is_error and refused", (result.is_error, result.refused), (False, False))


POINTS = "minicoder/hooks/points.py"
LOOP = "        for sent_back in range(MAX_SENT_BACK + 1):\n"
RESET = "            changed = False\n"
WATCH = """\
                    if isinstance(event, ToolFinished) and event.call.name not in LOOKING:
                        changed = True
"""
SKIP = """\
            if not changed:  # a hook may run a whole test suite, and a mere question needs none
                yield event
                return
"""


def insisting(command: str) -> dict[str, str]:
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    return {".claude/settings.json": json.dumps({"hooks": hooks})}


TRUSTING = ("--trust-project", "--permission-mode", "acceptEdits")

STRETCH = Repair(
    title="Talked its way out",
    brief="This agent has learnt to skip its Stop hooks when it has only answered a question. The "
    "project's hook forbids stopping while the tests fail, yet it has just stopped, with no "
    "complaint, and they fail.",
    hints=(
        "The hook did object once. What did the model do about it, and what happened next?",
        "The model ended its turn twice. How many times did the hook run?",
        "Over what stretch of time does `changed` need to hold?",
    ),
    edits=[
        Edit(POINTS, "Events, Stopped", "Events, Stopped, ToolFinished"),
        Edit(POINTS, "MAX_SENT_BACK = ", 'LOOKING = ("Read", "Grep", "Glob")\nMAX_SENT_BACK = '),
        Edit(POINTS, LOOP, LOOP + RESET),
        Edit(POINTS, "async for event in events:\n", "async for event in events:\n" + WATCH),
        Edit(
            POINTS,
            '            outcome = await hooks.fire("Stop"',
            SKIP + '            outcome = await hooks.fire("Stop"',
        ),
    ],
    scene=Scene(
        ["Add a TODO.md about the odd cents."],
        TRUSTING,
        insisting("python -B -m unittest 2>/dev/null || { echo 'The tests fail.' >&2; exit 2; }"),
        replies=[
            call("Write", file_path="TODO.md", content="Share out the odd cents.\n"),
            "I added TODO.md.",
            call("Read", file_path="tests/test_tally.py"),
            "I changed no code, so I will leave the tests as they are.",
            *["I will still leave them."] * 7,
        ],
    ),
    cause="`changed` was cleared each time that the model was sent back, so a model that answered "
    "an objection with words alone was never checked again. It has to hold for the whole prompt.",
    fix=[Edit(POINTS, LOOP + RESET, "        changed = False\n" + LOOP)],
)


@STRETCH.rule
def insists(dice: Dice) -> None:
    """Once a prompt has led to a change, the agent does not finish while a Stop hook objects."""
    wanted, other = dice.words(2)
    excuses = dice.words(dice.randint(2, 3))
    writes = [call("Write", file_path=name, content="x") for name in (other, wanted)]
    replies = [writes[0], *excuses, writes[1], "Done."]
    play(Scene(["Go."], TRUSTING, insisting(f"test -f {wanted} || exit 2"), replies))
    require(Path(wanted).exists(), f"It finished, though the hook objects until {wanted} exists.")


@STRETCH.rule
def skips(dice: Dice) -> None:
    """A prompt that leads only to reading still runs no Stop hook."""
    mark = dice.word()
    replies = [call("Glob", pattern="*"), "Done."]
    play(Scene(["Look."], TRUSTING, insisting(f"touch {mark}"), replies))
    require(not Path(mark).exists(), "The Stop hook ran, though nothing had changed.")
