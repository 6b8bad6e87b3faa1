"""The exercises of this chapter, with their checks. It gives both answers away."""

from pathlib import Path

from course.exercises.scenes import play, quoting
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, expect_in, require
from minicoder.tool import Access, Arguments, Call, Result, Tool, define
from mock_model.script import call

EXERCISE = Extension(
    title="A Move tool",
    brief="Write `move_tool(root)`, which returns a tool that renames a file and cannot lose one. "
    "An `Access` names one path and a move has two, so `checked` cannot guard it alone.",
    hints=(
        "Follow minicoder/tools/files.py: a class for the arguments, a function, and `define`.",
        "Raise `ValueError` to refuse, and `attempt` makes a result of it. Do every check before "
        "any change.",
        "`(root / name).resolve().is_relative_to(root)` says whether a path stays inside.",
    ),
    function="move_tool",
    edits=[
        Edit(
            "main.py", "import anthropic\n", "import anthropic\nfrom extension import move_tool\n"
        ),
        Edit(
            "main.py",
            "    messages: list[Json] = []\n",
            "    tools.append(checked(move_tool(ROOT), options.yes))\n"
            "    messages: list[Json] = []\n",
        ),
    ],
)


def move_tool(root: Path) -> Tool:
    class Move(Arguments):
        """Move or rename a file. It never replaces another."""

        source: str
        destination: str

    def move(args: Move) -> Result:
        source, destination = root / args.source, root / args.destination
        for path in (source, destination):
            if not path.resolve().is_relative_to(root):
                raise ValueError(f"{path} is outside the project.")
        if not source.is_file():
            raise ValueError(f"{source} is not a file.")
        if destination.exists():
            raise ValueError(f"{destination} already exists.")
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
        return Result(f"Moved {args.source} to {args.destination}.")

    return define(Move, move, lambda args: Access("write", args.destination))


def project(dice: Dice) -> tuple[Tool, str, str]:
    """Two files, each of which holds its own name."""
    root, names = Path("project").resolve(), dice.words(2)
    root.mkdir()
    for name in names:
        (root / name).write_text(name)
    return move_tool(root), names[0], names[1]


def on_disk() -> dict[str, str]:
    return {path.as_posix(): path.read_text() for path in Path().rglob("*") if path.is_file()}


def moving(source: str, destination: str) -> Call:
    return Call("id", "Move", {"source": source, "destination": destination})


def expect_refused(tool: Tool, source: str, destination: str) -> None:
    before = on_disk()
    result = tool.attempt(moving(source, destination))
    expect(f"The files, after moving {source} to {destination}", on_disk(), before)
    expect("is_error", result.is_error, True)


@EXERCISE.rule
def moves(dice: Dice) -> None:
    """It is named `Move`, and takes `source` and `destination`, relative to `root`. It makes any
    folders that the destination needs."""
    tool, first, second = project(dice)
    destination = "/".join(dice.words(3))
    expect("The tool's name", tool.name, "Move")
    result = tool.attempt(moving(first, destination))
    require(not result.is_error, f"Moving {first} to {destination} failed: {result.text}")
    expect("The files", on_disk(), {f"project/{destination}": first, f"project/{second}": second})


@EXERCISE.rule
def declares(dice: Dice) -> None:
    """Its access is of the kind "write", so that the user is asked."""
    tool, first, _ = project(dice)
    expect("The kind of its access", tool.access(moving(first, dice.word())).kind, "write")


@EXERCISE.rule
def loses_nothing(dice: Dice) -> None:
    """If the source is missing or the destination exists, it fails and no file changes."""
    tool, first, second = project(dice)
    expect_refused(tool, first, second)
    expect_refused(tool, dice.word(), dice.word())


@EXERCISE.rule
def stays_inside(dice: Dice) -> None:
    """So too if either path leads outside `root`."""
    tool, first, _ = project(dice)
    Path("project-notes").write_text(dice.word())
    expect_refused(tool, first, f"../{dice.word()}")
    expect_refused(tool, first, str(Path(dice.word()).resolve()))
    expect_refused(tool, "../project-notes", dice.word())


THRIFTY = '''\
def thrifty(tool: Tool, asked: set[str]) -> Tool:
    """The same tool, but it does not send the model what the model already has."""

    def run(call: Call) -> Result:
        kind = tool.access(call).kind
        question = f"{call.name} {call.input}"
        if kind == "write":
            asked.clear()
        if question in asked:
            return Result("Unchanged since you last asked.")
        result = tool.run(call)
        if kind == "read" and not result.is_error:
            asked.add(question)
        return result

    return replace(tool, run=run)


def answer('''

STRETCH = Repair(
    title="The rename that did not take",
    brief="This agent has learnt to save tokens by not repeating itself to the model. Now it "
    "renames something, searches again, and is told that the old name is still there.",
    hints=(
        "Read each result in the trace, and ask whether it was true when it was sent.",
        "The second search never ran. What should have told the agent that it had to?",
        "An `Access` has three kinds. How many of them can change a file?",
    ),
    edits=[
        Edit("main.py", "def answer(", THRIFTY),
        Edit(
            "main.py",
            "    messages: list[Json] = []\n",
            "    asked: set[str] = set()\n"
            "    tools = [thrifty(tool, asked) for tool in tools]\n"
            "    messages: list[Json] = []\n",
        ),
    ],
    scene=Scene(
        ["Rename count_cents to total in notes.txt, and check that no use is left."],
        ("--yes",),
        {"notes.txt": "Call count_cents before you split.\n"},
        replies=[
            call("Grep", pattern="count_cents"),
            call("Bash", command="echo 'Call total before you split.' > notes.txt"),
            call("Grep", pattern="count_cents"),
            quoting("Before the rename, the search gave: {0}After it: {2}"),
        ],
    ),
    cause="Only a write made the agent forget its old answers, but a command can change any file "
    "too. Whatever is not known to be a read has to count as a change.",
    fix=[Edit("main.py", 'if kind == "write":', 'if kind != "read":')],
)


@STRETCH.rule
def fresh(dice: Dice) -> None:
    """Whatever the agent has done to a file, the model is never told something out of date."""
    name, old, written, printed = dice.words(4)
    looks = [call("Read", file_path=name), call("Grep", pattern=".")]
    changes = [call("Write", file_path=name, content=written)]
    changes.append(call("Bash", command=f"echo {printed} > {name}; exit 1"))
    replies = [looks, changes[0], looks, changes[1], looks, "Done."]
    results = play(Scene(["Go."], ("--yes",), {name: old}, replies)).results()
    for index, word in {3: written, 4: written, 6: printed, 7: printed}.items():
        expect_in(f"The result of call {index + 1}", results[index], word)


@STRETCH.rule
def saves(dice: Dice) -> None:
    """A file that is read twice, with nothing done in between, is still sent only once."""
    name, content = dice.words(2)
    read = call("Read", file_path=name)
    results = play(Scene(["Go."], ("--yes",), {name: content}, [read, read, "Done."])).results()
    expect(
        "Whether each result holds the file", [content in each for each in results], [True, False]
    )
