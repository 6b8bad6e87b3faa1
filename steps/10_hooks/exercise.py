"""Chapter 10's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import asyncio
from dataclasses import replace

from course.exercises.task import Dice, Task, expect, expect_in, require
from minicoder.hooks.calls import hooked
from minicoder.hooks.config import Action, Hook
from minicoder.hooks.dispatch import Hooks, Runner
from minicoder.hooks.outcome import Outcome
from minicoder.messages import Json
from minicoder.tool import Arguments, Call, Result, define

EXERCISE = Task(
    "Run hooks around a call",
    "minicoder/hooks/calls.py",
    ("hooked.run",),
    "Write the `run` inside `hooked`. `await fire(hooks, event, tool, call)` runs an event's hooks and gives "
    "their `Outcome`; further keywords become fields of their input. `annotated(result, *notes)` adds notes "
    "for the model. `tool` already has the permission guard around it.",
    (
        "The order is: pre-hook, rewrite, validate, run, post-hook. Only a refusal returns early.",
        "`replace(call, input=..., verdict=...)` makes the new call. An `input` of `{}` is a rewrite too, so "
        "compare with `None`.",
        "`tool.attempt` turns an exception into an error result, which `tool.run` does not. Choose the "
        "second event by `result.is_error` and `result.refused`.",
    ),
)

STRETCH = Task(
    "A guard that fails shut",
    "stretch.py",
    ("failing_shut",),
    "A hook that crashes blocks nothing, which suits a formatter but not a guard. Write "
    "`failing_shut(runner, seconds)`, a `Runner` under which a broken PreToolUse hook stops the call.",
    (
        "A `Runner` is an async function of an action and a payload. The event is "
        '`payload["hook_event_name"]`.',
        "`async with asyncio.timeout(seconds)` raises `TimeoutError`, which is an `Exception`.",
        "The `str` of a `TimeoutError` is empty, and an empty `block` blocks nothing. Add words of your own.",
    ),
)


def failing_shut(runner: Runner, seconds: float) -> Runner:
    async def run(action: Action, payload: Json) -> Outcome:
        if payload["hook_event_name"] != "PreToolUse":
            return await runner(action, payload)
        try:
            async with asyncio.timeout(seconds):
                return await runner(action, payload)
        except Exception as error:
            return Outcome(block=f"The hook failed, so the call cannot be checked: {error!r}")

    return run


class Echo(Arguments):
    word: str = "nothing"


PRE, POST, FAILURE = "PreToolUse", "PostToolUse", "PostToolUseFailure"
ACTION = Action(type="command", command="check")
SILENT = Outcome()


class Rig:
    """A tool with hooks that answer as they are told. `steps` is all that happened, in order."""

    def __init__(self, pre: Outcome = SILENT, post: Outcome = SILENT, error: str = "") -> None:
        self.pre, self.post, self.error = pre, post, error
        self.steps, self.payload, self.calls = list[str](), Json(), list[Call]()

    async def hook(self, action: Action, payload: Json) -> Outcome:
        self.steps.append(payload["hook_event_name"])
        self.payload = payload
        return self.pre if self.steps[-1] == PRE else self.post

    async def run(self, call: Call) -> Result:
        self.steps.append("the tool")
        self.calls.append(call)
        if call.input.get("word") == "forbidden":
            return Result("No.", is_error=True, refused=True)
        if self.error:
            raise OSError(self.error)
        return Result(str(call.input.get("word")), diff="+")

    async def call(self, word: str) -> Result:
        async def unused(args: Echo) -> Result:
            raise AssertionError

        configured = [Hook(event, "", ACTION, "settings") for event in (PRE, POST, FAILURE)]
        hooks = Hooks(configured, {"command": self.hook}, dict, lambda *_: True, print)
        tool = hooked(replace(define(Echo, unused), run=self.run), hooks)
        return await tool.attempt(Call("id", "Echo", {"word": word}))

    def expect_steps(self, result: Result, *steps: str) -> None:
        expect(f"What ran, on the way to the result {result.text!r}", self.steps, list(steps))


@EXERCISE.rule
async def in_order(dice: Dice) -> None:
    """PreToolUse fires, the tool runs, and PostToolUse fires with `tool_response={"stdout": result.text}`. If
    the hooks say nothing, the result is the tool's."""
    rig, word = Rig(), dice.word()
    result = await rig.call(word)
    rig.expect_steps(result, PRE, "the tool", POST)
    expect("The second hook's tool_response", rig.payload.get("tool_response"), {"stdout": word})
    expect("The result", result, Result(word, diff="+"))


@EXERCISE.rule
async def refuses(dice: Dice) -> None:
    """If the first outcome has a `refusal()`, nothing more runs. The result is an error with those words, and
    the outcome's `stop`."""
    why = dice.word()
    for outcome in (Outcome(block=why), Outcome(stop=why)):
        rig = Rig(outcome)
        result = await rig.call(dice.word())
        rig.expect_steps(result, PRE)
        expect_in("The result's text", result.text, why)
        expect("Its is_error and stop", (result.is_error, result.stop), (True, outcome.stop))


@EXERCISE.rule
async def rewrites(dice: Dice) -> None:
    """The call goes on with that outcome's `verdict`, and with its `input` unless that is `None`. The guard
    and the second hook see the new call."""
    for arguments in ({"word": dice.word()}, {}):
        rig = Rig(Outcome(input=arguments, verdict="ask"))
        await rig.call(dice.word())
        expect("The calls that reached the guard", rig.calls, [Call("id", "Echo", arguments, "ask")])
        expect("The second hook's tool_input", rig.payload["tool_input"], arguments)


@EXERCISE.rule
async def validates(dice: Dice) -> None:
    """New input that `tool.validate` rejects never reaches the tool; let it raise."""
    rig = Rig(Outcome(input={dice.word(): 1}))
    result = await rig.call(dice.word())
    require(result.is_error and not rig.calls, f"A hook's bad arguments got through: {rig.calls or result}")


@EXERCISE.rule
async def fails(dice: Dice) -> None:
    """If the tool fails or raises, the second event is PostToolUseFailure, with `error=result.text`. If the
    guard `refused` the call, which the result says, there is no second event."""
    rig = Rig(error=dice.word())
    rig.expect_steps(await rig.call(dice.word()), PRE, "the tool", FAILURE)
    expect("The second hook's error", rig.payload.get("error"), rig.error)
    rig = Rig()
    rig.expect_steps(await rig.call("forbidden"), PRE, "the tool")


@EXERCISE.rule
async def annotates(dice: Dice) -> None:
    """The result gains both outcomes' `context` and the second's `block` as notes, and the second's `stop`.
    It does not become an error: the call has run."""
    word, before, after, objection, stop = dice.words(5)
    result = await Rig(Outcome(context=before), Outcome(context=after, block=objection, stop=stop)).call(word)
    expect_in("The result's text", result.text, word, before, after, objection)
    expect("Its is_error and stop", (result.is_error, result.stop), (False, stop))


async def shut(event: str, answer: Outcome | BaseException | None, seconds: float = 60) -> object:
    """What comes of a hook that returns this answer, or raises it, or with none never ends."""

    async def runner(action: Action, payload: Json) -> Outcome:
        if isinstance(answer, BaseException):
            raise answer
        return answer or await asyncio.Future[Outcome]()

    try:
        return await failing_shut(runner, seconds)(ACTION, {"hook_event_name": event})
    except (OSError, asyncio.CancelledError) as error:
        return error


@STRETCH.rule
async def passes(dice: Dice) -> None:
    """What the inner runner returns is returned as it is."""
    outcome = Outcome(context=dice.word())
    expect("The outcomes", [await shut(PRE, outcome), await shut(POST, outcome)], [outcome] * 2)


@STRETCH.rule
async def blocks(dice: Dice) -> None:
    """If it raises an `Exception` for PreToolUse, the outcome has a `block` that holds the message. It has a
    `block` too if no answer comes within `seconds`."""
    why = dice.word()
    expect_in("`block`, after a crash", getattr(await shut(PRE, OSError(why)), "block", ""), why)
    late = await shut(PRE, None, seconds=0.01)
    require(getattr(late, "block", ""), f"A hook that hangs should block, but the outcome is {late!r}.")


@STRETCH.rule
async def only_guards(dice: Dice) -> None:
    """The errors of other events are raised as before, and so is a cancellation."""
    for event, error in {POST: OSError(dice.word()), PRE: asyncio.CancelledError()}.items():
        expect(f"What comes of it, for {event}", await shut(event, error), error)
