"""A full-text index of files, in SQLite. It knows nothing about notes or code.

The files are the truth and this is only a cache: when it is missing or damaged, it is built again.
"""

import asyncio
import os
import re
import sqlite3
import unicodedata
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

VERSION = 2  # part of every stamp, so raising it has all files read again
FILES_PER_BATCH = 200  # between batches, the user may interrupt
MAX_WAIT_SECONDS = 300  # for another search, which may be building the index
MAX_QUERY_CHARS = 2000
SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS files (source TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS passages
        (id INTEGER PRIMARY KEY AUTOINCREMENT, source, title, text, kind, line);
    CREATE INDEX IF NOT EXISTS by_source ON passages (source);
    CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (title, text, tokenize = 'porter unicode61');
"""
BEST = """
    SELECT score, id, source, title, text, kind, line FROM passages JOIN (
        SELECT rowid AS id, -bm25(terms, 2, 1) AS score FROM terms(?) ORDER BY score DESC LIMIT ?
    ) USING (id) ORDER BY score DESC
"""
PASSAGES_OF = "SELECT id FROM passages WHERE source = ?"
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Japanese, Chinese, Korean
INDIC = "\u0900-\u0dff"  # \w lacks the vowel signs of India
UNSPACED_RUN = f"[{UNSPACED}]+"
SPACED_WORD = rf"(?:[^\W_{UNSPACED}]|[{INDIC}])+"
WORD = f"({UNSPACED_RUN})|({SPACED_WORD})"
ACCENT = "[\u0300-\u036f]"
HUMP = "(?<=[a-z])(?=[A-Z])"  # between the words of splitBill
COMMON_WORDS = """a about after again all also always am an and any are as at be been before but by can could
d did do does doesn don explain for from get give go had has have hello here hi how i if in into is isn it its
just know let like ll m make many may me more much must my need never no not now of ok on one only or our out
please re s should show so some t tell than thank thanks that the their them then there these they this to too
try up us use ve want was we were what when where which who why will with would yes you your
我们 你们 什么 怎么 如何 可以 这个 那个 一个 一下 是否 需要 应该 没有 谢谢 你好 帮我"""
COMMON = frozenset(COMMON_WORDS.split())


@dataclass(frozen=True)
class Passage:
    source: str  # the file that it comes from
    title: str
    text: str
    kind: str = ""
    line: int = 1
    aliases: str = ""  # further words to find it by, as if they were in its title


@dataclass(frozen=True)
class Hit:
    score: float
    id: int
    passage: Passage


Read = Callable[[str], Sequence[Passage] | None]  # None: unreadable for now, so try again next time
Rank = Callable[["Index", str], Awaitable[list[Hit]]]  # what fits the query, best first
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and out of how many


def stamp(stat: os.stat_result) -> int:
    return hash((VERSION, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino))


def words(text: str) -> Iterator[str]:
    """`Café` gives cafe; `splitBill` gives splitbill, split and bill; Chinese gives pairs of characters."""
    bare = re.sub(ACCENT, "", unicodedata.normalize("NFKD", text))
    for run, word in re.findall(WORD, unicodedata.normalize("NFC", bare)):
        if run:
            pairs = max(len(run) - 1, 1)
            for start in range(pairs):
                yield run[start : start + 2]
            continue
        yield word.casefold()
        if not word.islower():
            pieces = re.split(HUMP, word)
            if len(pieces) > 1:
                yield from (piece.casefold() for piece in pieces)


@dataclass(frozen=True)
class Index:
    path: Path
    progress: Progress = lambda *_: None

    @contextmanager
    def open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=10)) as db, db:
            db.executescript(SCHEMA)
            yield db

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.open() as db:
            return db.execute(sql, values).fetchall()

    async def search(self, stamps: Mapping[str, int], read: Read, rank: Rank, query: str) -> list[Hit]:
        """Catch up with the files, whose `stamps` change when they do, and then rank."""
        from filelock import AsyncFileLock  # slow to load, and with no notes a start needs no search

        if len(query) > MAX_QUERY_CHARS:  # the question comes before a long paste, or after it
            half = MAX_QUERY_CHARS // 2
            query = f"{query[:half]} {query[-half:]}"
        # One search at a time: another, which listed the files a moment earlier, would drop our newest.
        lock = self.path.with_suffix(".lock")
        async with AsyncFileLock(lock, timeout=MAX_WAIT_SECONDS, mode=0o600, run_in_executor=False):
            try:
                await self.update(stamps, read)
                return await rank(self, query)
            except sqlite3.DatabaseError as error:
                if "locked" in str(error):  # only busy, so not ours to throw away
                    raise
                self.path.unlink(missing_ok=True)
                await self.update(stamps, read)
                return await rank(self, query)

    async def update(self, stamps: Mapping[str, int], read: Read) -> None:
        known = dict(await asyncio.to_thread(self.rows, "SELECT source, stamp FROM files"))
        if known == stamps:
            return
        sources = known.keys() | stamps.keys()
        stale = sorted(source for source in sources if known.get(source) != stamps.get(source))
        for start in range(0, len(stale), FILES_PER_BATCH):
            batch = stale[start : start + FILES_PER_BATCH]
            await asyncio.to_thread(self.store, batch, stamps, read)
            self.progress("Indexing", start + len(batch), len(stale))

    def store(self, sources: Sequence[str], stamps: Mapping[str, int], read: Read) -> None:
        contents = {source: read(source) for source in sources if source in stamps}
        with self.open() as db:
            db.execute("BEGIN IMMEDIATE")
            for source in sources:
                forget(db, source)
                passages = contents.get(source)
                if passages is None:
                    continue
                db.execute("INSERT INTO files VALUES (?, ?)", (source, stamps[source]))
                for passage in passages:
                    insert(db, source, passage)

    def bm25(self, query: str, limit: int, max_share: float = 1.0) -> list[Hit]:
        """Words that are common in the language, or in over `max_share` of the passages, do not count."""
        terms = [f'"{word}"' for word in sorted(set(words(query)) - COMMON)]  # quoted, so never an operator
        with self.open() as db:
            (total,) = db.execute("SELECT count(*) FROM passages").fetchone()
            most = max(20, max_share * total)
            rare = [term for term in terms if passages_with(db, term) <= most]
            if not rare:
                return []
            found = db.execute(BEST, (" OR ".join(rare), limit)).fetchall()
        return [Hit(score, row_id, Passage(*fields)) for score, row_id, *fields in found]


def forget(db: sqlite3.Connection, source: str) -> None:
    db.execute(f"DELETE FROM terms WHERE rowid IN ({PASSAGES_OF})", [source])
    db.execute("DELETE FROM passages WHERE source = ?", [source])
    db.execute("DELETE FROM files WHERE source = ?", [source])


def insert(db: sqlite3.Connection, source: str, passage: Passage) -> None:
    row = (source, passage.title, passage.text, passage.kind, passage.line)
    row_id = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    title = " ".join(words(f"{passage.title} {passage.aliases}"))
    text = " ".join(words(passage.text))
    db.execute("INSERT INTO terms (rowid, title, text) VALUES (?, ?, ?)", (row_id, title, text))


def passages_with(db: sqlite3.Connection, term: str) -> int:
    (count,) = db.execute("SELECT count(*) FROM terms(?)", [term]).fetchone()
    return int(count)
