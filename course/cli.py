"""`python run.py ...`: find the command, get what it needs, and hand over."""

import io
import os
import sys
from importlib import import_module
from typing import NamedTuple

from course.chapters import IN_CHECKOUT, PACKAGE, chapters
from course.program import program


class Command(NamedTuple):
    function: str  # "module:name", imported only when it is the one asked for
    help: str
    needs: tuple[str, ...] = ()
    anywhere: bool = False  # does it work from an installed wheel too?


def learning(name: str, help: str) -> Command:
    """These install what their own chapter needs."""
    return Command(f"course.exercises.commands:{name}", help, anywhere=True)


COMMANDS = {
    "exercise": learning("exercise", "N: start that chapter's exercise"),
    "check": learning("check", "N: judge your work"),
    "hint": learning("hint", "N: get a hint"),
    "solution": learning("solution", "N: see the book's answer"),
    "progress": learning("progress", "see how far you are"),
    "grade": Command("course.grader.cli:main", "N [-- COMMAND]: judge an agent of your own", anywhere=True),
    "eval": Command("course.evals.cli:main", "measure how many tasks an agent does", ("*",), anywhere=True),
    "notebook": Command(
        "course.notebooks:main", "N: open that chapter's notebook", ("*", "[notebooks]"), anywhere=True
    ),
    "bench": Command("benchmarks.cli:main", "time the agent", ("*", "[test]")),
    "test": Command("course.checks:test", "run the tests", ("*", "[test]", "[docs]", "[bundle]")),
    "lint": Command(
        "course.checks:lint",
        "run ruff, mypy and import-linter",
        ("*", "[test]", "[docs]", "[bundle]", "[lint]"),
    ),
    "doctor": Command("course.doctor:main", "check this machine, and say how to mend it", anywhere=True),
    "classroom": Command("course.classroom.cli:main", "share one key with a room", ("*",), anywhere=True),
    "bundle": Command(
        "course.bundle:main", "make an archive that works offline", ("*", "[docs]", "[bundle]")
    ),
    "docs": Command("course.book.site:main", "serve the book", ("*", "[docs]")),
    "sync": Command("course.sync:main", "carry an edit into the later chapters"),
}

USAGE = """
To run a chapter's demo on the mock model, give its number, or `full` for the finished agent:

  {program} 3

Add a prompt of your own, or --chat, --diff, --before, --trace, --live or --help.
With --mine, it runs the agent that you are typing in work/mine/. The other commands:
"""


def overview() -> int:
    print("Minicoder: build a coding agent from a while loop.\n")
    for each in chapters():
        print(f"  {each.number:>2}  {each.title:<31}{each.summary}")
    print(USAGE.format(program=program()))
    for name, command in COMMANDS.items():
        if IN_CHECKOUT or command.anywhere:
            print(f"  {name:<12}{command.help}")
    return 0


def dispatch(name: str, arguments: list[str]) -> int:
    if name == "full" or name.isdecimal():
        return import_module("course.play").main([name, *arguments])  # type: ignore[no-any-return]
    command = COMMANDS.get(name)
    if command is None:
        raise ValueError(f"{name!r} is neither a chapter nor a command. `{program()}` lists both.")
    if not (IN_CHECKOUT or command.anywhere):
        raise ValueError(f"`{name}` needs a clone of the repository: run `python run.py {name}` there.")
    import_module("course.bootstrap").ensure(command.needs)
    module, function = command.function.split(":")
    return int(getattr(import_module(module), function)(arguments))


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # our lines and a chapter's must come out in order
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    if IN_CHECKOUT:
        sys.path.insert(1, str(PACKAGE.parent))
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        return overview()
    try:
        return dispatch(sys.argv[1], sys.argv[2:])
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 141
    except (ValueError, OSError) as error:
        print(f"run.py: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
