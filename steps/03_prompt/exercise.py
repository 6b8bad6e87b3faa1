"""The exercises of this chapter, with their checks. It gives both answers away."""

import json
import os
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from course.exercises.scenes import Seen, play
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, expect_in, require
from minicoder.instructions import read_inside, rule_files
from mock_model.script import call

EXERCISE = Extension(
    title="Rules that change mid-conversation",
    brief="The system prompt is frozen, but people edit AGENTS.md while the agent works. Write "
    "`watch_rules(root)`. It returns a function that says what has changed, as text to send with "
    "the next prompt.",
    hints=(
        "Keep a dictionary from each rule file to its text, and compare it with a fresh one.",
        "Call `rule_files(root)` anew each time, since files come and go. Compare the text that "
        "`read_inside` gives, not timestamps.",
        "The inner function needs `nonlocal` to replace the old dictionary with the new.",
    ),
    function="watch_rules",
    edits=[
        Edit(
            "main.py", "import anthropic\n", "import anthropic\nfrom extension import watch_rules\n"
        ),
        Edit("main.py", "import Json, text,", "import Json, reminder, text,"),
        Edit(
            "main.py",
            "    for prompt in prompts(options.prompt):\n",
            "    news = watch_rules(ROOT)\n"
            "    for prompt in prompts(options.prompt):\n"
            "        changes = news()\n"
            "        if changes:\n"
            '            history.add("user", [reminder(changes)])\n',
        ),
    ],
)


def watch_rules(root: Path) -> Callable[[], str]:
    def read() -> dict[Path, str]:
        return {path: read_inside(path, root) for path in rule_files(root)}

    known = read()

    def news() -> str:
        nonlocal known
        before, known = known, read()
        parts = [f"{path} no longer applies." for path in before if path not in known]
        for path, words in known.items():
            if words != before.get(path):
                parts.append(f"{path} now says:\n{words}")
        return "\n\n".join(parts)

    return news


def write(dice: Dice, name: str) -> str:
    word = dice.word()
    Path(name).write_text(f"{word}\n")
    return word


@EXERCISE.rule
def quiet(dice: Dice) -> None:
    """While the text of the files in `rule_files(root)` is what it was, the function returns an
    empty string."""
    write(dice, "AGENTS.md")
    news = watch_rules(Path.cwd())
    expect("The news, when nothing has changed", news(), "")
    os.utime("AGENTS.md", (1, 1))
    expect("The news, when only a timestamp has", news(), "")


@EXERCISE.rule
def changed(dice: Dice) -> None:
    """For each file that is new or changed, and no other, it gives the name and the text, once."""
    same = write(dice, "CLAUDE.md")
    news = watch_rules(Path.cwd())
    for event in ("made", "changed"):
        word, said = write(dice, "CLAUDE.local.md"), news()
        expect_in(f"The news, after CLAUDE.local.md was {event}", said, "CLAUDE.local.md", word)
        require(same not in said, "The news repeats CLAUDE.md, which has not changed.")
        expect("The news, asked again", news(), "")


@EXERCISE.rule
def gone(dice: Dice) -> None:
    """For one that has left that list, it gives the name and "no longer applies", once."""
    write(dice, "AGENTS.md")
    news = watch_rules(Path.cwd())
    write(dice, "CLAUDE.md")
    expect_in("The news, once CLAUDE.md took over", news(), "AGENTS.md", "no longer applies")
    Path("CLAUDE.md").unlink()
    expect_in("The news, after CLAUDE.md was deleted", news(), "CLAUDE.md", "no longer applies")
    expect("The news, asked again", news(), "")


PACE = '''\
def pace(history: History) -> str:
    """A model that knows how long it has been going is less likely to wander."""
    replies = [message for message in history.messages if message["role"] == "assistant"]
    return f"Replies so far: {len(replies)}. Aim to finish within 20."


def run('''
IN_SYSTEM = '        request = Request(f"{system}\\n{pace(history)}", tools, history.messages)\n'

STRETCH = Repair(
    title="The bill that grew",
    brief="This agent has learnt to tell the model how many replies it has used. It does its work "
    "as well as ever, but a long task now costs several times as much.",
    hints=(
        "Compare the tokens that each request took from the cache with those of "
        "`python run.py 3 --trace`.",
        "A cache can reuse only an unchanged start. Where do two requests in a row first differ?",
        "What changes must go at the end, and stay there. See how a folder's rules are sent.",
    ),
    edits=[
        Edit("main.py", "def run(", PACE),
        Edit(
            "main.py",
            "    request = Request(system, tools, history.messages)\n    while True:\n",
            "    while True:\n" + IN_SYSTEM,
        ),
    ],
    scene=Scene(["Fix the failing tests."], ("--yes",)),
    cause="The count was in the system prompt, which comes before every message. Each request so "
    "differed from the last near its start, and the whole conversation was paid for afresh. In a "
    "reminder at the end of the history, the count changes nothing that was sent before.",
    fix=[
        Edit("main.py", "import Json, text,", "import Json, reminder, text,"),
        Edit(
            "main.py",
            IN_SYSTEM,
            '        history.add("user", [reminder(pace(history))])\n'
            "        request = Request(system, tools, history.messages)\n",
        ),
    ],
)


CACHED = ("cache_read_input", "cache_creation_input")


def reading(dice: Dice) -> Seen:
    files = {name: " ".join(dice.words(200)) for name in dice.words(dice.randint(2, 4))}
    reads = [call("Read", file_path=name) for name in files]
    return play(Scene(["Read them."], files=files, replies=[*reads, "Done."]))


@STRETCH.rule
def cached(dice: Dice) -> None:
    """Each request takes from the cache nearly all that the one before it sent."""
    for number, (before, after) in enumerate(pairwise(reading(dice).usage), 2):
        sent = sum(before[f"{kind}_tokens"] for kind in ("input", *CACHED))
        reused = after["cache_read_input_tokens"]
        complaint = (
            f"Request {number - 1} sent {sent} tokens, and the next reused {reused} of them."
        )
        require(reused > sent - 100, complaint)


@STRETCH.rule
def still_told(dice: Dice) -> None:
    """Each request still says "Replies so far: N", with the right number."""
    for number, request in enumerate(reading(dice).requests):
        words = f"Replies so far: {number}"
        require(words in json.dumps(request), f"Request {number + 1} does not say {words!r}.")
