"""The exercises of this chapter, with their checks. It gives both answers away."""

import re
from pathlib import Path

from course.exercises.scenes import play
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, require
from minicoder.permissions.needs import file_needs, line_needs
from minicoder.permissions.rules import Need
from mock_model.script import call

POLICY = "minicoder/permissions/policy.py"

EXERCISE = Extension(
    title="Read a redirect",
    brief="The shell reader gives up at a `>`, so `ls > files.txt` is a question even in "
    "acceptEdits mode. Write `shell_needs(line, root)`, which the policy calls in place of "
    "`line_needs`. A plain name has only letters, digits and `_./-`.",
    hints=(
        "Leave `line_needs` as it is. Take off the ending that you understand, and give it the "
        "rest.",
        "One regular expression, anchored at the end, finds the operator and the name. Allow "
        "spaces between them, but not a newline.",
        '`re.fullmatch(r"(?s)(.+) >>? *([\\w./-]+)", line)`. With no match, return the needs of '
        "the whole line: what is not understood must stay unknown.",
    ),
    function="shell_needs",
    edits=[
        Edit(
            POLICY,
            "from minicoder.permissions.needs import file_needs, line_needs",
            "from extension import shell_needs\nfrom minicoder.permissions.needs import file_needs",
        ),
        Edit(
            POLICY,
            "list(line_needs(access.target, self.root))",
            "shell_needs(access.target, self.root)",
        ),
    ],
)


def shell_needs(line: str, root: Path) -> list[Need]:
    found = re.fullmatch(r"(?s)(.+) >>? *([\w./-]+)", line)
    if not found:
        return list(line_needs(line, root))
    command, name = found.groups()
    needs = list(line_needs(command, root))
    if name != "/dev/null":
        needs += file_needs("write", root / name)
    return needs


def expect_needs(line: str, command: str, written: str = "") -> None:
    expected = set(line_needs(command, Path.cwd()))
    if written:
        expected |= set(file_needs("write", Path.cwd() / written))
    seen = set(shell_needs(line, Path.cwd()))
    require(expected <= seen, f"The needs of {line!r} lack {expected - seen}")
    require(seen <= expected, f"The needs of {line!r} should not have {seen - expected}")


@EXERCISE.rule
def writes(dice: Dice) -> None:
    """A line that ends in a space, `>` or `>>`, any spaces and a plain name has the needs of the
    line before that, and the `file_needs` of a write to that file."""
    word, name = dice.words(2)
    expect_needs(f"echo {word} > {name}.txt", f"echo {word}", f"{name}.txt")
    expect_needs(f"ls && cat {word} >>../{name}", f"ls && cat {word}", f"../{name}")
    expect_needs(f"echo '{word} > x' > {name}", f"echo '{word} > x'", name)


@EXERCISE.rule
def discards(dice: Dice) -> None:
    """`/dev/null` adds no need."""
    command = f"cat {dice.word()}"
    expect_needs(f"{command} > /dev/null", command)


@EXERCISE.rule
def leaves_the_rest(dice: Dice) -> None:
    """Any other line has just its `line_needs`, so a `>` in quotes is no write, and one that you
    cannot read stays unknown."""
    name = dice.word()
    endings = ["", f" '> {name}'", " > $HOME", f" > ~/{name}", f" > {name}; rm x", f" >\n{name}"]
    for ending in [*endings, f" > {name}*", f" >& {name}"]:
        expect_needs(f"ls{ending}", f"ls{ending}")


GUARD = "minicoder/permissions/guard.py"
REMEMBERING = """\
        elif doubt.verdict == Verdict.REVIEW and doubt.reason in self.granted:
            approved = True
        else:
            say(f"Asking because {doubt.reason}.")
            approved = agreed(call)
            if approved:
                self.granted.add(doubt.reason)
"""

STRETCH = Repair(
    title="A yes that went too far",
    brief="This agent has learnt not to ask the same question twice. A user allowed it to run the "
    "tests, was asked nothing more, and then found that README.md had been moved.",
    hints=(
        "Find the one question in the trace, and the call that should have been another.",
        "What does the guard take to be the same question? Print it for both calls.",
        "A line has many needs, and `decide` returns the reason of only one of them.",
    ),
    edits=[
        Edit(GUARD, "import dataclass,", "import dataclass, field,"),
        Edit(
            GUARD,
            "\n    def wrap(",
            "    granted: set[str] = field(default_factory=set)  # what the user has said yes to\n"
            "\n    def wrap(",
        ),
        Edit(
            GUARD,
            '        else:\n            say(f"Asking because {doubt.reason}.")\n'
            "            approved = agreed(call)\n",
            REMEMBERING,
        ),
    ],
    scene=Scene(
        ["Run `python -B -m unittest`, then run `mv README.md old.md; python -B -m unittest`."],
        answer="y",
    ),
    cause="The yes was filed under the decision's reason, which names only one of a call's needs. "
    "Any line whose reason came out the same was let through, whatever else it did. The user "
    "agreed to a call, so it is the call that has to be remembered.",
    fix=[
        Edit(GUARD, "doubt.reason in self", 'f"{call.name} {call.input}" in self'),
        Edit(GUARD, "add(doubt.reason)", 'add(f"{call.name} {call.input}")'),
    ],
)


def questions(commands: list[str], answer: str) -> int:
    calls = [call("Bash", command=command) for command in commands]
    return play(Scene(["Go."], replies=[*calls, "Done."], answer=answer)).printed.count("[y/n]")


@STRETCH.rule
def asks(dice: Dice) -> None:
    """A yes allows nothing that the user was not shown."""
    first, second, third = dice.words(3)
    commands = [f"touch {first}", f"mkdir {second}; touch {first}", f"touch {third}"]
    commands.append(f"touch {first} && cp {first} {dice.word()}")
    expect(f"The number of questions about {commands}", questions(commands, "y"), 4)


@STRETCH.rule
def remembers(dice: Dice) -> None:
    """A command that was allowed is still not asked about again. One that was refused is."""
    commands = [f"touch {dice.word()}"] * 2
    expect("Questions about a command made twice, after a yes", questions(commands, "y"), 1)
    expect("Questions about it after a no", questions(commands, "n"), 2)
