"""Chapter 3's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import os
from collections.abc import Callable
from pathlib import Path

from course.exercises.task import Dice, Task, expect, expect_in, require
from minicoder.instructions import Instructions, files_in, user_folder, with_folder_rules
from minicoder.tool import Call, Result
from minicoder.tools.files import file_tools

EXERCISE = Task(
    "Give the model the project's rules",
    "minicoder/instructions.py",
    ("Instructions.at_start", "with_folder_rules"),
    "Write `Instructions.at_start`, which gathers rules for the system prompt, and `with_folder_rules`, "
    "which brings in the rest when they matter. `files_in(folder)` lists a folder's rule files, "
    "`self.load(path, fence)` yields the parts of one, and `self.fit(parts)` makes text of a list of parts.",
    (
        "In `at_start`, first list pairs of a file and its fence, in order. Then load each, and fit the lot.",
        "`self.root.parents` runs from the nearest folder outwards, which is the wrong way round.",
        "In `with_folder_rules`, write an async `run(call)` that awaits `tool.run(call)`, and return "
        "`replace(tool, run=run)`. The file is `Path(tool.access(call).target)`.",
    ),
)

STRETCH = Task(
    "Rules that change mid-conversation",
    "stretch.py",
    ("watch_rules",),
    "The system prompt is frozen, but people edit AGENTS.md while the agent works. Write "
    "`watch_rules(root)`. It returns a function that says what has changed, as text to append to the "
    "next message.",
    (
        "Keep a dictionary from each rule file to its text, and compare it with a fresh one.",
        "Call `files_in(root)` anew each time, since files come and go. Compare text, not timestamps.",
        "The inner function needs `nonlocal` to replace the old dictionary with the new.",
    ),
)


def watch_rules(root: Path) -> Callable[[], str]:
    def read() -> dict[Path, str]:
        return {path: path.read_text("utf-8-sig", "replace") for path in files_in(root)}

    known = read()

    def news() -> str:
        nonlocal known
        before, known = known, read()
        parts = [f"{path} now says:\n{body}" for path, body in known.items() if body != before.get(path)]
        parts += [f"{path} no longer applies." for path in before if path not in known]
        return "\n\n".join(parts)

    return news


def write(dice: Dice, path: str | Path, more: str = "") -> str:
    word = dice.word()
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{word} {more}\n")
    return word


def instructions() -> Instructions:
    return Instructions(Path("outer/inner/project").resolve(), warn=lambda _: None)


def expect_order(words: dict[str, str]) -> None:
    gathered = instructions().at_start()
    found = sorted((gathered.index(word), name) for name, word in words.items() if word in gathered)
    expect("The files in the text, in order", [name for _, name in found], list(words))


@EXERCISE.rule
def outermost_first(dice: Dice) -> None:
    """`at_start` gives the rule files of every folder above `self.root`, outermost first, then the root's."""
    names = ["outer/AGENTS.md", "outer/inner/CLAUDE.md", "outer/inner/project/AGENTS.md"]
    expect_order({name: write(dice, name) for name in names})


@EXERCISE.rule
def users_first(dice: Dice) -> None:
    """Before those come the user's: the rule files of `user_folder()`, then its `rules/**/*.md`. After them
    come the project's `.claude/rules/**/*.md`. Sort what a glob finds."""
    words = {f"~/.claude/{name}": write(dice, user_folder() / name) for name in ("CLAUDE.md", "rules/a/b.md")}
    names = ["AGENTS.md", *(f".claude/rules/{name}/style.md" for name in sorted(dice.words(4)))]
    expect_order(words | {name: write(dice, instructions().root / name) for name in names})


@EXERCISE.rule
def fenced(dice: Dice) -> None:
    """The user's files have no fence: pass `None`. Any other is fenced by the folder that it was found for,
    so that it cannot import from outside."""
    root, secret = instructions().root, write(dice, "outer/secret.txt")
    own, shared = write(dice, user_folder().parent / "mine.md"), write(dice, "outer/inner/shared.md")
    write(dice, user_folder() / "CLAUDE.md", "@../mine.md")
    write(dice, root.parent / "AGENTS.md", "@shared.md")
    write(dice, root / "AGENTS.md", "@../../secret.txt")
    write(dice, root / ".claude/rules/a.md", "@../../../../secret.txt")
    gathered = instructions().at_start()
    require(secret not in gathered, "The project's rules imported outer/secret.txt, from outside it.")
    require(own in gathered, "The user's CLAUDE.md could not import ~/mine.md.")
    require(shared in gathered, "The parent folder's AGENTS.md could not import the file beside it.")


async def attempt(rules: Instructions, name: str, **arguments: str) -> Result:
    tool = next(each for each in file_tools(rules.root) if each.name == name)
    return await with_folder_rules(tool, rules).attempt(Call("id", name, arguments))


@EXERCISE.rule
async def rides(dice: Dice) -> None:
    """After a call whose access is "read" or "write", the wrapped tool asks `instructions.for_file` about
    the target. Any rules follow the result's text as a `reminder`, and are appended to `instructions.added`.
    The rest of the result is kept."""
    rules = instructions()
    rule, content = write(dice, rules.root / "a/AGENTS.md"), write(dice, rules.root / "a/file")
    result = await attempt(rules, "Read", file_path="a/file")
    expect_in("The result of reading a/file", result.text, content, "<system-reminder>", rule)
    expect_in("instructions.added", "".join(rules.added), rule)
    rule = write(dice, rules.root / "b/AGENTS.md")
    result = await attempt(rules, "Write", file_path="b/new", content=content)
    expect_in("The result of writing b/new", result.text, rule)
    expect_in("That result's diff", result.diff, content)


@EXERCISE.rule
async def stays_quiet(dice: Dice) -> None:
    """A result with no new rules is left as it is. So is an error, and its rules are not used up."""
    rules = instructions()
    rule, content = write(dice, rules.root / "a/AGENTS.md"), write(dice, rules.root / "a/file")
    failed = await attempt(rules, "Read", file_path="a/missing")
    require(failed.is_error and rule not in failed.text, f"Reading a missing file gave {failed}.")
    expect_in("The first good result", (await attempt(rules, "Read", file_path="a/file")).text, rule)
    expect("The second", (await attempt(rules, "Read", file_path="a/file")).text, f"1\t{content} \n")


@STRETCH.rule
def quiet(dice: Dice) -> None:
    """While the text of the files in `files_in(root)` is what it was, the function returns ""."""
    write(dice, "AGENTS.md")
    news = watch_rules(Path.cwd())
    expect("The news, when nothing has changed", news(), "")
    os.utime("AGENTS.md", (1, 1))
    expect("The news, when only a timestamp has", news(), "")


@STRETCH.rule
def changed(dice: Dice) -> None:
    """For each file that is new or changed, and no other, it gives the name and the whole text, once."""
    same = write(dice, "CLAUDE.md")
    news = watch_rules(Path.cwd())
    for event in ("made", "changed"):
        word, said = write(dice, "CLAUDE.local.md"), news()
        expect_in(f"The news, after CLAUDE.local.md was {event}", said, "CLAUDE.local.md", word)
        require(same not in said, "The news repeats CLAUDE.md, which has not changed.")
        expect("The news, asked again", news(), "")


@STRETCH.rule
def gone(dice: Dice) -> None:
    """For one that has gone, it gives the name and the words "no longer applies", once."""
    write(dice, "AGENTS.md")
    news = watch_rules(Path.cwd())
    Path("AGENTS.md").unlink()
    expect_in("The news, after AGENTS.md was deleted", news(), "AGENTS.md", "no longer applies")
    expect("The news, asked again", news(), "")
