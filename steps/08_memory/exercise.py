"""Chapter 8's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from course.exercises.task import Dice, Task, expect, expect_in, require
from minicoder.events import Event, Events, Notice, Stopped
from minicoder.history import History
from minicoder.index import Hit, Index, Passage, Rank
from minicoder.memory.notes import Folders
from minicoder.memory.recall import LEAD, recalling
from minicoder.messages import Block, is_reminder, reminder, text, text_of

EXERCISE = Task(
    "Recall what matters",
    "minicoder/memory/recall.py",
    ("recalling",),
    "Write `recalling`. It returns another turn: an async generator function that takes a prompt's blocks. "
    "`find_notes` searches, and `choose(notes, history, window)` gives the name and text of each note "
    "to send.",
    (
        "The steps are: make a query, find, choose, extend the prompt, and run the inner turn.",
        "`text_of` joins blocks, `is_reminder` spots the harness's own, and `reminder` makes one. Build "
        "a new list for the prompt.",
        "`find_notes` calls its `warn` with a problem, but a callback cannot yield. Pass a set's `add`, and "
        "yield afterwards what is not in a second set, which lives outside the inner function.",
    ),
)

STRETCH = Task(
    "Let old notes fade",
    "stretch.py",
    ("fading",),
    "Last week's note is likelier to be true than last year's. Write `fading(rank, folders, "
    "half_life_days)`, a `Rank` that reorders the hits of another. A hit's `passage.source` is "
    "`scope/name.md`.",
    (
        "A `Rank` is an async function of an index and a query. Await the inner one first.",
        "A note's age is `time.time() - path.stat().st_mtime`, in seconds.",
        "Multiply by `0.5 ** (days / half_life_days)`. Hits are frozen, so use `dataclasses.replace`.",
    ),
)


def fading(rank: Rank, folders: Folders, half_life_days: float) -> Rank:
    async def ranked(index: Index, query: str) -> list[Hit]:
        hits = []
        for hit in await rank(index, query):
            scope, name = hit.passage.source.split("/")
            with suppress(FileNotFoundError):
                days = max(0, time.time() - (folders[scope] / name).stat().st_mtime) / 86_400
                hits.append(replace(hit, score=hit.score * 0.5 ** (days / half_life_days)))
        return sorted(hits, key=lambda hit: hit.score, reverse=True)

    return ranked


class Mind:
    """Thirty notes, each a topic and a fact, and a turn that only writes down what it is sent."""

    def __init__(self, dice: Dice, index: str = "notes.db") -> None:
        self.topics, self.facts, self.names = dice.words(30), dice.words(30), dice.words(30)
        Path("notes").mkdir(exist_ok=True)
        for name, topic, fact in zip(self.names, self.topics, self.facts, strict=True):
            Path(f"notes/{name}.md").write_text(f"{topic} needs {fact}")
        self.history, self.sent, self.end = History(), list[Block](), Stopped("finished", dice.word())
        self.turn = recalling(
            self.inner, self.history, {"project": Path("notes")}, Index(Path(index)), 200_000
        )

    async def inner(self, prompt: Sequence[Block]) -> Events:
        self.sent = list(prompt)
        self.history.add("user", prompt)
        yield self.end

    async def hear(self, *prompt: Block) -> list[Event]:
        return [event async for event in self.turn(prompt)]

    def recalled(self) -> list[str]:
        return [fact for fact in self.facts if fact in text_of(self.sent)]


@EXERCISE.rule
async def unchanged(dice: Dice) -> None:
    """The inner turn runs, and its events pass through. With no note to send, nothing is added."""
    mind, prompt = Mind(dice), text(dice.word())
    expect("The events", await mind.hear(prompt), [mind.end])
    expect("The prompt that the inner turn got", mind.sent, [prompt])


@EXERCISE.rule
async def recalls(dice: Dice) -> None:
    """The chosen notes follow the prompt in one `reminder`, whose words start with `LEAD`. A `Notice` names
    them first."""
    mind = Mind(dice)
    prompt = text(f"Why do {mind.topics[3]} and {mind.topics[7]} fail?")
    events = await mind.hear(prompt)
    expect("The facts sent, of 30", mind.recalled(), [mind.facts[3], mind.facts[7]])
    expect("The blocks before the last", mind.sent[:-1], [prompt])
    expect_in("The last block", text_of(mind.sent[-1:]), f"<system-reminder>\n{LEAD}")
    require(isinstance(events[0], Notice), f"The first event should be a Notice, but it is {events[0]}.")
    expect_in("The notice", str(events[0]), mind.names[3], mind.names[7])


@EXERCISE.rule
async def once(dice: Dice) -> None:
    """A note that the model can already see is not sent again; `choose` sees to that."""
    mind = Mind(dice)
    await mind.hear(text(mind.topics[0]))
    await mind.hear(text(f"{mind.topics[0]} and {mind.topics[1]}"))
    expect("The facts sent with a second prompt, on an old topic and a new", mind.recalled(), [mind.facts[1]])


@EXERCISE.rule
async def own_words(dice: Dice) -> None:
    """The query is the text of the prompt without its reminders, which stay in the prompt all the same."""
    mind = Mind(dice)
    await mind.hear(reminder(mind.topics[0]), text(mind.topics[1]))
    expect(
        "The facts sent, when a reminder names one topic and the user another",
        mind.recalled(),
        [mind.facts[1]],
    )
    expect("Which blocks are reminders", [is_reminder(block) for block in mind.sent], [True, False, True])


@EXERCISE.rule
async def carries_on(dice: Dice) -> None:
    """What `find_notes` warns of, or raises as `OSError` or `sqlite3.Error`, becomes a `Notice`, once in the
    conversation. The turn runs regardless."""
    Path("a-file").touch()
    for problem, index in {"a bad note": "notes.db", "an unusable index": "a-file/notes.db"}.items():
        mind = Mind(dice, index)
        Path("notes/bad.md").write_bytes(b"\xff\xfe")
        for expected in (["Notice", "Stopped"], ["Stopped"]):
            events = [type(event).__name__ for event in await mind.hear(text(dice.word()))]
            expect(f"The events of a prompt, then of the next, with {problem}", events, expected)


async def faded(half_life: int, notes: dict[str, tuple[float, float | None]]) -> list[tuple[str, float]]:
    """Each note has a score and an age in days, or no age if its file has gone."""

    async def rank(index: Index, query: str) -> list[Hit]:
        return [Hit(score, 0, Passage(f"user/{name}.md", name, "")) for name, (score, _) in notes.items()]

    for name, (_, days) in notes.items():
        if days is not None:
            Path(f"{name}.md").touch()
            os.utime(f"{name}.md", (time.time() - days * 86_400,) * 2)
    hits = await fading(rank, {"user": Path.cwd()}, half_life)(Index(Path("unused")), "query")
    return [(hit.passage.title, round(hit.score, 2)) for hit in hits]


@STRETCH.rule
async def halves(dice: Dice) -> None:
    """A score halves, smoothly, with every `half_life_days` since its file was changed. The best comes
    first."""
    (old, middling, new), life = dice.words(3), dice.randint(10, 90)
    hits = await faded(life, {old: (8, 3 * life), middling: (4, life / 2), new: (3, 0)})
    expect(
        "Scores of 8, 4 and 3, after 3, 0.5 and 0 half-lives", hits, [(new, 3), (middling, 2.83), (old, 1)]
    )


@STRETCH.rule
async def oddities(dice: Dice) -> None:
    """A file dated in the future counts as new, and a hit whose file has gone is dropped."""
    early, gone = dice.words(2)
    expect("The hits", await faded(10, {gone: (5, None), early: (2, -30)}), [(early, 2)])
