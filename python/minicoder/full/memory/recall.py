"""Before each prompt, find the few notes that bear on it and send them along."""

import asyncio
import html
import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path

from minicoder.events import Events, Notice
from minicoder.full.common.index import Hit, Index, Passage, Rank
from minicoder.full.memory.notes import Folders, locate, read_note, scan
from minicoder.history import History
from minicoder.loop import Turn
from minicoder.messages import Block, is_reminder, reminder, text_of

MAX_RECALLED = 5
MAX_TOKENS = 5000
BYTES_PER_TOKEN = 3  # on the safe side, for English and for Chinese
CANDIDATES = 20
MAX_SHARE = 0.2  # a word in more of the notes than this tells us nothing
NEAR_BEST = 0.5  # a note that scores less than this part of the best score is a chance match
LEAD = "Saved notes, possibly outdated:\n"
NOTE = re.compile(r"(<note [^>]*>)(.*?)</note>", re.DOTALL)


async def by_keywords(index: Index, query: str) -> list[Hit]:
    hits = await asyncio.to_thread(index.bm25, query, CANDIDATES, MAX_SHARE)
    return [hit for hit in hits if hit.score >= NEAR_BEST * hits[0].score]


async def find_notes(
    folders: Folders, index: Index, query: str, rank: Rank, warn: Callable[[str], None]
) -> list[Passage]:
    def read(source: str) -> list[Passage] | None:
        scope, name = source.split("/")
        try:
            text = read_note(locate(folders, scope, name))
        except ValueError as error:
            warn(f"Skipped a note. {error}")
            return None
        return [Passage(source, Path(name).stem, text, scope)] if text else []

    stamps = scan(folders)
    if not stamps:
        index.path.unlink(missing_ok=True)  # it would still hold the last note that was forgotten
        return []
    return [hit.passage for hit in await index.search(stamps, read, rank, query)][:MAX_RECALLED]


def quoted(note: Passage, room: int) -> str:
    text = re.sub(r"(?i)<(?=\s*/?\s*(note|system-reminder)\b)", "&lt;", note.text)  # it cannot close our tags
    opening = f'<note name="{html.escape(note.title)}" scope="{note.kind}">'
    if len(f"{opening}{text}</note>\n".encode()) > room:
        text = text.encode()[: room // 2].decode(errors="ignore") + " [cut]"
    return f"{opening}{text}</note>\n"


def choose(notes: Sequence[Passage], history: History, window: int) -> list[tuple[str, str]]:
    """The name and block of each note that fits, unless the model can already see it as it is now."""
    said = (text_of(message["content"]) for message in history.messages if message["role"] == "user")
    shown = dict(pair for text in said if LEAD in text for pair in NOTE.findall(text))
    room = left = min(MAX_TOKENS, window // 200) * BYTES_PER_TOKEN - len(reminder(LEAD)["text"])
    chosen = []
    for note in notes:
        block = quoted(note, room)
        [(opening, text)] = NOTE.findall(block)
        if shown.get(opening) != text and len(block.encode()) <= left:
            chosen.append((note.title, block))
            left -= len(block.encode())
    return chosen


def recalling(
    turn: Turn, history: History, folders: Folders, index: Index, window: int, rank: Rank = by_keywords
) -> Turn:
    """The same turn, with relevant notes after the prompt. The system prompt stays as it is, and cached."""
    warned: set[str] = set()

    async def run(prompt: Sequence[Block]) -> Events:
        query = text_of(block for block in prompt if not is_reminder(block))
        problems: set[str] = set()
        try:
            notes = await find_notes(folders, index, query, rank, problems.add) if query.strip() else []
        except (OSError, sqlite3.Error) as error:
            notes, problems = [], {f"Cannot recall notes: {error}"}
        for problem in sorted(problems - warned):
            warned.add(problem)
            yield Notice(problem)
        chosen = choose(notes, history, window) if notes else []
        if chosen:
            yield Notice("Recalled " + ", ".join(name for name, _ in chosen))
            prompt = [*prompt, reminder(LEAD + "".join(block for _, block in chosen).rstrip())]
        async with aclosing(turn(prompt)) as events:
            async for event in events:
                yield event

    return run
