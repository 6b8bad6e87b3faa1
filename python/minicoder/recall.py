"""Before each prompt, find the few notes that bear on it, and send them along."""

import html
import re
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, closing

from minicoder.events import Events, Notice
from minicoder.loop import Turn
from minicoder.messages import Block, reminder, text_of
from minicoder.notes import Note, Notes

MAX_RECALLED = 5
NEAR_BEST = 0.5  # a note that scores less than this part of the best score is a chance match
COMMON_WORDS = {"and", "are", "can", "does", "for", "how", "that", "the", "this", "what", "with"}
LEAD = "Saved notes, possibly outdated:\n"


def recalling(turn: Turn, find: Callable[[Sequence[Block]], Awaitable[list[Note]]]) -> Turn:
    """The same turn, with notes after the prompt. The system prompt stays as it is, cached."""

    async def run(prompt: Sequence[Block]) -> Events:
        found = await find(prompt)
        if found:
            yield Notice("Recalled " + ", ".join(note.name for note in found))
            prompt = [*prompt, reminder(LEAD + "\n".join(quoted(note) for note in found))]
        async with aclosing(turn(prompt)) as events:
            async for event in events:
                yield event

    return run


async def search(store: Notes, prompt: Sequence[Block]) -> list[Note]:
    """SQLite ranks by BM25: a word counts for more, the fewer notes it is in."""
    words = set(re.findall(r"\w{3,}", text_of(prompt[:1]).lower())) - COMMON_WORDS
    if not words:
        return []
    query = " OR ".join(f'"{word}"' for word in words)  # quoted, so that none is an operator
    notes = store.all()
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE notes USING fts5(words, tokenize='porter')")
        for number, note in enumerate(notes):
            row = (number, f"{note.name} {note.text}")
            index.execute("INSERT INTO notes (rowid, words) VALUES (?, ?)", row)
        best = "SELECT rowid, -rank FROM notes(?) ORDER BY rank LIMIT ?"
        hits = index.execute(best, (query, MAX_RECALLED)).fetchall()
    return [notes[number] for number, score in hits if score >= NEAR_BEST * hits[0][1]]


def quoted(note: Note) -> str:
    words = re.sub(r"(?i)<(?=\s*/?\s*(note|system-reminder)\b)", "&lt;", note.text)  # our own tags
    return f'<note name="{html.escape(note.name)}" scope="{note.scope}">{words}</note>'
