"""Chapter 2's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import asyncio
from dataclasses import replace
from pathlib import Path

from course.exercises.task import Dice, Task, expect, expect_in, require
from minicoder.tool import Access, Arguments, Call, Result, Tool, define

EXERCISE = Task(
    "Make a tool out of a function",
    "minicoder/tool.py",
    ("define", "Tool.attempt"),
    "Write `define`, which builds a `Tool` from an `Arguments` class and three functions, and "
    "`Tool.attempt`, through which the loop runs every call. Pydantic's `arguments.model_validate(input)` "
    "returns an instance of the class, or raises `ValidationError`.",
    (
        "A `Tool` deals in `Call`s, whose `input` is raw JSON. The functions given to `define` want an "
        "instance of the class, and `arguments.model_validate` turns the one into the other.",
        "`run=lambda call: run(parse(call.input))`, and likewise for `access` and `preview`. The name and "
        "description are the class's `__name__` and `__doc__`.",
        "In `attempt`, put `self.validate` and `await self.run` in one `try`. Catch `ValidationError`, which "
        "`problems` puts into words, and then `Exception`, but not `BaseException`.",
    ),
)

STRETCH = Task(
    "A Move tool",
    "stretch.py",
    ("move_tool",),
    "Write `move_tool(root)`, which returns a tool that renames a file and cannot lose one.",
    (
        "Follow minicoder/tools/files.py: a class for the arguments, an async function, and `define`.",
        "Raise `ValueError` to refuse; `attempt` makes a result of it. Do every check before any change.",
        "`(root / name).resolve().is_relative_to(root.resolve())` says whether a path stays inside.",
    ),
)


def move_tool(root: Path) -> Tool:
    class Move(Arguments):
        """Move or rename a file. It never replaces another."""

        source: str
        destination: str

    async def move(args: Move) -> Result:
        source, destination = root / args.source, root / args.destination
        for path in (source, destination):
            if not path.resolve().is_relative_to(root.resolve()):
                raise ValueError(f"{path} is outside the project.")
        if not source.is_file():
            raise ValueError(f"{source} is not a file.")
        if destination.exists():
            raise ValueError(f"{destination} already exists.")
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
        return Result(f"Moved {args.source} to {args.destination}.")

    return define(Move, move, lambda args: Access("write", str(root / args.destination)))


class Repeat(Arguments):
    """Say a word several times."""

    word: str
    times: int = 2


async def repeat(args: Repeat) -> Result:
    return Result(args.word * args.times)


def call(**arguments: object) -> Call:
    return Call("id", "Repeat", arguments)


def failing(error: BaseException) -> Tool:
    async def run(args: Repeat) -> Result:
        raise error

    return define(Repeat, run)


@EXERCISE.rule
def describes(dice: Dice) -> None:
    """The tool's name is the class's, its description is the docstring, and its schema is
    `model_json_schema()`."""
    name, description = dice.word().title(), " ".join(dice.words(3))
    tool = define(type(name, (Repeat,), {"__doc__": description}), repeat)
    expect("The tool's name", tool.name, name)
    expect("Its description", tool.description, description)
    expect("The fields of its schema", list(tool.schema.get("properties", {})), ["word", "times"])


@EXERCISE.rule
async def runs(dice: Dice) -> None:
    """`run`, `access` and `preview` are handed the call's input as an instance of the class, and `attempt`
    returns what `run` does."""
    word = dice.word()
    tool = define(Repeat, repeat, lambda args: Access("read", args.word), lambda args: args.word.upper())
    expect(
        "The result, with `times` left at its default", await tool.attempt(call(word=word)), Result(word * 2)
    )
    expect("The call's access", tool.access(call(word=word)), Access("read", word))
    expect("Its preview", tool.preview(call(word=word)), word.upper())


@EXERCISE.rule
async def validates(dice: Dice) -> None:
    """`validate` raises for input that does not fit the class. `attempt` uses it before `run`, and returns
    an error result that names the bad field."""
    word = dice.word()

    async def wrapper(call: Call) -> Result:
        require(False, f"`run` was reached with {call.input}. A wrapper would ask the user to approve that.")
        return Result("")

    tool = replace(define(Repeat, repeat), run=wrapper)
    for field, bad in {"times": call(word=word, times=word), word: call(**{"word": "a", word: 1})}.items():
        result = await tool.attempt(bad)
        expect(f"is_error, for the input {bad.input}", result.is_error, True)
        expect_in("The error's text", result.text, field)


@EXERCISE.rule
async def survives(dice: Dice) -> None:
    """Any `Exception` from `run` becomes an error result that holds its message."""
    for kind in (ValueError, OSError, KeyError, ZeroDivisionError):
        message = dice.word()
        result = await failing(kind(message)).attempt(call(word="a"))
        expect(f"is_error, after a {kind.__name__}", result.is_error, True)
        expect_in("The error's text", result.text, message)


@EXERCISE.rule
async def can_be_stopped(dice: Dice) -> None:
    """A cancellation, which is how Ctrl+C arrives, is not a failure of the tool: it passes through."""
    task = asyncio.create_task(failing(asyncio.CancelledError()).attempt(call(word=dice.word())))
    await asyncio.wait([task])
    require(task.cancelled(), "CancelledError was swallowed, so Ctrl+C could not stop this agent.")


def project(dice: Dice) -> tuple[Tool, str, str]:
    """Two files, each of which holds its own name."""
    root, names = Path("project").resolve(), dice.words(2)
    root.mkdir()
    for name in names:
        (root / name).write_text(name)
    return move_tool(root), names[0], names[1]


def files() -> dict[str, str]:
    return {path.as_posix(): path.read_text() for path in Path().rglob("*") if path.is_file()}


async def expect_refused(tool: Tool, source: str, destination: str) -> None:
    before = files()
    result = await tool.attempt(call(source=source, destination=destination))
    expect(f"The files, after moving {source} to {destination}", files(), before)
    expect("is_error", result.is_error, True)


@STRETCH.rule
async def moves(dice: Dice) -> None:
    """It is named `Move`, and takes `source` and `destination`, relative to `root`. It makes any folders
    that the destination needs."""
    tool, first, second = project(dice)
    destination = "/".join(dice.words(3))
    expect("The tool's name", tool.name, "Move")
    result = await tool.attempt(call(source=first, destination=destination))
    require(not result.is_error, f"Moving {first} to {destination} failed: {result.text}")
    expect("The files", files(), {f"project/{destination}": first, f"project/{second}": second})


@STRETCH.rule
def declares(dice: Dice) -> None:
    """Its access is of the kind "write", and is not `read_only`, so that the user is asked."""
    tool, first, _ = project(dice)
    access = tool.access(call(source=first, destination=dice.word()))
    expect("Its access's kind and read_only", (access.kind, access.read_only), ("write", False))


@STRETCH.rule
async def loses_nothing(dice: Dice) -> None:
    """If the source is missing or the destination exists, the result is an error and no file changes."""
    tool, first, second = project(dice)
    await expect_refused(tool, first, second)
    await expect_refused(tool, dice.word(), dice.word())


@STRETCH.rule
async def stays_inside(dice: Dice) -> None:
    """So too if either path leads outside `root`."""
    tool, first, _ = project(dice)
    Path("project-notes").write_text(dice.word())
    await expect_refused(tool, first, f"../{dice.word()}")
    await expect_refused(tool, first, str(Path(dice.word()).resolve()))
    await expect_refused(tool, "../project-notes", dice.word())
