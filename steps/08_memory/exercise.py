"""The exercises of this chapter, with their checks. It gives both answers away."""

import json
import re
from collections.abc import Sequence

from course.exercises.scenes import play
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, require
from minicoder.notes import Note
from mock_model.script import call

EXERCISE = Extension(
    title="Notes that point to notes",
    brief="A search finds only the notes that share a word with the prompt. Let a note bring "
    "others with it, by naming them as `[[test-command]]`. Write `with_links(found, notes, "
    "limit)`, which adds to the notes that were found, from the list of them all.",
    hints=(
        "Keep one list, which starts as a copy of `found`, and add to its end as you go along it.",
        '`re.findall(r"\\[\\[([\\w-]+)\\]\\]", note.text)` gives the names. Two scopes may each '
        "have a note of that name.",
        "Add a note only if it is not on the list already, which also ends a circle. A team note "
        "may add only team notes.",
    ),
    function="with_links",
    edits=[
        Edit(
            "minicoder/recall.py",
            "from minicoder.events",
            "from extension import with_links\nfrom minicoder.events",
        ),
        Edit("minicoder/recall.py", "    return [notes[number]", "    found = [notes[number]"),
        Edit(
            "minicoder/recall.py",
            "hits[0][1]]\n",
            "hits[0][1]]\n    return with_links(found, notes, 2 * MAX_RECALLED)\n",
        ),
    ],
)


def with_links(found: Sequence[Note], notes: Sequence[Note], limit: int) -> list[Note]:
    recalled = list(found)
    for note in recalled:  # it grows as we go, so the nearest notes come first
        for name in re.findall(r"\[\[([\w-]+)\]\]", note.text):
            for other in notes:
                allowed = note.scope != "team" or other.scope == "team"
                if other.name == name and allowed and other not in recalled:
                    recalled.append(other)
    return recalled[:limit]


def expect_recalled(dice: Dice, web: str, expected: str, limit: int = 10, team: str = "") -> None:
    """In the web "a:bc b: c:", the note a, which is the one found, links to b and c."""
    salt, notes = dice.word(), []
    for each in web.split():
        name, links = each.split(":")
        words = " and ".join(f"[[{salt}-{link}]]" for link in links)
        notes.append(Note("team" if name in team else "user", f"{salt}-{name}", f"See {words}."))
    names = [note.name for note in with_links(notes[:1], notes, limit)]
    what = f"The notes recalled, with limit={limit}, when the first of these was found:\n{notes}"
    expect(what, names, [f"{salt}-{name}" for name in expected])


@EXERCISE.rule
def follows(dice: Dice) -> None:
    """It returns the notes found, then those that they name in the order of naming, then those
    that these name, and so on. A name that no note has is ignored."""
    expect_recalled(dice, "a: b:", "a")
    expect_recalled(dice, "a:cxb b: c:d d: e:", "acbd")


@EXERCISE.rule
def ends(dice: Dice) -> None:
    """No note comes twice, even if links go in a circle, and only the first `limit` are kept."""
    expect_recalled(dice, "a:bb b:ca c:c", "abc")
    limit = dice.randint(2, 4)
    expect_recalled(dice, "a:bc b:d c:e d: e:", "abcde"[:limit], limit)


@EXERCISE.rule
def private(dice: Dice) -> None:
    """Anyone may have written a team note, so its links lead only to other team notes."""
    expect_recalled(dice, "a:bc b: c:", "ac", team="ac")
    expect_recalled(dice, "a:b b:c c:", "ab", team="b")


NOTES = "minicoder/notes.py"
TWIN = '''\
    def twin(self, args: Memory) -> Path | None:
        """The note that already says this. A model seldom picks the same name twice."""
        for path in sorted(self.folders[args.scope].glob("*.md")):
            old, new = self.read(path).lower(), args.text.strip().lower()
            if SequenceMatcher(None, old, new).ratio() > 0.8:
                return self.locate(args.scope, path.stem)
        return None

    def locate('''

STRETCH = Repair(
    title="The fact that went missing",
    brief="This agent has learnt to keep its notes tidy. It was told two facts and said that it "
    "had saved both, but the next day it knows only one.",
    hints=(
        "Was the fact lost on the way in, or on the way out? The trace has both conversations.",
        "Read the whole result of the second Memory call.",
        "Two sentences can share nearly all their letters and still be two facts.",
    ),
    edits=[
        Edit(NOTES, "from pathlib", "from difflib import SequenceMatcher\nfrom pathlib"),
        Edit(NOTES, "    def locate(", TWIN),
        Edit(
            NOTES,
            "        if path.exists():",
            "        path = self.twin(args) or path\n        if path.exists():",
        ),
    ],
    scene=Scene(
        [
            "Remember that the staging server listens on port 8001. "
            "Remember that the testing server listens on port 8002.",
            "Which port does the staging server listen on?",
        ]
    ),
    cause="A new note replaced any that looked like it, and two facts of one shape look alike. No "
    "threshold is safe, since one digit can be the whole difference. Only the same words are the "
    "same fact.",
    fix=[
        Edit(NOTES, "from difflib import SequenceMatcher\n", ""),
        Edit(NOTES, "SequenceMatcher(None, old, new).ratio() > 0.8", "old == new"),
    ],
)


def recalled_after(dice: Dice, facts: list[str], prompt: str) -> str:
    saves = [call("Memory", name=dice.word(), text=fact) for fact in facts]
    seen = play(Scene(["Remember.", prompt], replies=[*saves, "Saved.", "Done."]))
    return json.dumps(seen.requests[-1]["messages"]).lower()


@STRETCH.rule
def keeps(dice: Dice) -> None:
    """Every fact that is saved under a name of its own can be recalled in a later conversation."""
    topic = " ".join(dice.words(12))
    facts = [f"{topic} needs port 800{digit}" for digit in dice.sample(range(10), 2)]
    sent = recalled_after(dice, facts, topic)
    for fact in facts:
        require(fact in sent, f"This was saved, but not recalled: {fact}")


@STRETCH.rule
def tidy(dice: Dice) -> None:
    """The same words, saved under two names or in other capitals, are still recalled once."""
    fact = " ".join(dice.words(4))
    sent = recalled_after(dice, [fact, fact.title()], fact.split()[0])
    expect("The copies of the fact that were sent", sent.count(fact), 1)
