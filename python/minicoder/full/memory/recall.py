"""Which notes the book's `recalling` sends: found in an index that lasts, and kept within a budget."""

import asyncio
import re
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from minicoder.full.common.index import Hit, Index, Passage, Rank
from minicoder.full.memory.notes import CheckedNotes
from minicoder.history import History
from minicoder.messages import Block, is_reminder, reminder, text_of
from minicoder.notes import Note
from minicoder.recall import LEAD, MAX_RECALLED, NEAR_BEST, quoted

MAX_TOKENS = 5000
FEW_NOTES_TOKENS = 600  # what a small window gets, up to a twentieth of it
BYTES_PER_TOKEN = 3  # on the safe side, for English and for Chinese
CANDIDATES = 20
MAX_SHARE = 0.2  # a word in more of the notes than this tells us nothing
QUOTED_NOTE = re.compile(r"(<note [^>]*>).*?</note>", re.DOTALL)


async def by_keywords(index: Index, query: str) -> list[Hit]:
    hits = await asyncio.to_thread(index.bm25, query, CANDIDATES, MAX_SHARE)
    return [hit for hit in hits if hit.score >= NEAR_BEST * hits[0].score]


async def find_notes(
    notes: CheckedNotes, index: Index, query: str, rank: Rank, warn: Callable[[str], None]
) -> list[Note]:
    def read(source: str) -> list[Passage] | None:
        scope, file_name = source.split("/")
        try:
            text = notes.read(notes.file(scope, file_name))
        except ValueError as error:
            warn(f"Skipped a note. {error}")
            return None
        if not text:
            return []
        return [Passage(source, Path(file_name).stem, text, kind=scope)]

    stamps = notes.stamps()
    if not stamps:
        index.path.unlink(missing_ok=True)  # it would still hold the last note that was forgotten
        return []
    hits = await index.search(stamps, read, rank, query)
    return [Note(hit.passage.kind, hit.passage.title, hit.passage.text) for hit in hits[:MAX_RECALLED]]


@dataclass(frozen=True)
class NoteFinder:
    notes: CheckedNotes
    index: Index
    rank: Rank
    history: History
    window: Callable[[], int]
    warn: Callable[[str], None]

    async def find(self, prompt: Sequence[Block]) -> list[Note]:
        """Trouble with the notes is no reason to hold a prompt back."""
        query = text_of(block for block in prompt if not is_reminder(block))
        if not query.strip():
            return []
        try:
            found = await find_notes(self.notes, self.index, query, self.rank, self.warn)
        except (OSError, sqlite3.Error) as error:
            self.warn(f"Cannot recall notes: {error}")
            return []
        return self.worth_sending(found) if found else []

    def worth_sending(self, found: list[Note]) -> list[Note]:
        """Each note that fits, unless the model can already see it as it is now."""
        room = tokens_for_notes(self.window()) * BYTES_PER_TOKEN - len(reminder(LEAD)["text"])
        shown = already_shown(self.history)
        left = room
        chosen = []
        for note in found:
            if size_of(note) > room:
                start = note.text.encode()[: room // 2].decode(errors="ignore")
                note = replace(note, text=f"{start} [cut]")
            if quoted(note) not in shown and size_of(note) <= left:
                chosen.append(note)
                left -= size_of(note)
        return chosen


def tokens_for_notes(window: int) -> int:
    least = min(FEW_NOTES_TOKENS, window // 20)
    usual = min(MAX_TOKENS, window // 200)
    return max(least, usual)


def size_of(note: Note) -> int:
    return len(f"{quoted(note)}\n".encode())


def already_shown(history: History) -> set[str]:
    """The latest version of each note that the history holds."""
    latest = {}
    for message in history.messages:
        words = text_of(message["content"]) if message["role"] == "user" else ""
        if LEAD in words:
            for found in QUOTED_NOTE.finditer(words):
                opening_tag = found[1]
                latest[opening_tag] = found[0]
    return set(latest.values())
