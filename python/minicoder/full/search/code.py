"""SearchCode: find code from a description of it. The index is built on first use, and kept up after that."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from minicoder.full.common.encoding import decode
from minicoder.full.common.index import Index, Passage, Rank, stamp
from minicoder.full.common.ripgrep import ripgrep
from minicoder.full.common.tracked import only, tracked_but_ignored
from minicoder.full.search.chunks import chunks
from minicoder.full.search.hybrid import best_first
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_FILES = 100_000
MAX_FILE_BYTES = 1_000_000
MAX_MEAN_LINE_CHARS = 1000  # longer lines than this were written by a program
MAX_HITS = 8
MAX_HITS_PER_FILE = 3
SHOWN_LINES = 12
SHOWN_LINE_CHARS = 200
WEIGHTS = {"method": 1.0, "class": 0.85, "file": 0.8}
SKIPPED = ["node_modules", "*.lock", "*-lock.json", "*-lock.yaml", "*.min.*"]


class SearchCode(Arguments):
    """Find code by what it does, when you do not know its name."""

    query: str = Field(min_length=1)


async def list_files(root: Path) -> list[str]:
    flags = ["--files", *(f"--glob=!{pattern}" for pattern in SKIPPED)]
    listing = await ripgrep(flags, root)
    tracked = await tracked_but_ignored(root, root)
    if tracked:
        with only(tracked) as narrowing:
            listing += await ripgrep([*flags, *narrowing], root)
    names = [name.removeprefix("./") for name in listing.split("\0")[:-1]]
    if len(names) > MAX_FILES:
        raise ValueError(f"This folder is too large to index (the limit is {MAX_FILES:,} files). Use Grep.")
    return names


async def find_code(
    root: Path, index: Index, query: str, rank: Rank, visible: Callable[[Path], bool]
) -> list[Passage]:
    def scan(names: Sequence[str]) -> dict[str, int]:
        stamps = {}
        for name in names:
            path = root / name
            with suppress(OSError):
                stat = path.stat()
                if stat.st_size <= MAX_FILE_BYTES and visible(path):
                    stamps[name] = stamp(stat)
        return stamps

    def read(name: str) -> list[Passage] | None:
        try:
            text = decode((root / name).read_bytes(), "replace").replace("\r\n", "\n")
        except OSError:
            return None
        unreadable = "\0" in text or len(text) > MAX_MEAN_LINE_CHARS * (text.count("\n") + 1)
        return [] if unreadable else chunks(name, text)

    stamps = await asyncio.to_thread(scan, await list_files(root))
    hits = await index.search(stamps, read, rank, query)
    found = []
    per_file: Counter[str] = Counter()
    for hit in best_first([replace(hit, score=hit.score * WEIGHTS[hit.passage.kind]) for hit in hits]):
        source = hit.passage.source
        per_file[source] += 1
        # An agent that may see more than we do could have added to the index a moment ago.
        if source in stamps and per_file[source] <= MAX_HITS_PER_FILE:
            found.append(hit.passage)
    return found[:MAX_HITS]


def shown(passage: Passage) -> str:
    lines = passage.text.split("\n")
    name = passage.title.removeprefix(passage.source)
    heading = f"{passage.source}:{passage.line}-{passage.line + len(lines) - 1}{name}"
    more = ["..."] if len(lines) > SHOWN_LINES else []
    return "\n".join([heading, *(line[:SHOWN_LINE_CHARS] for line in lines[:SHOWN_LINES]), *more])


def search_code_tool(root: Path, index: Index, rank: Rank, visible: Callable[[Path], bool]) -> Tool:
    indexing = asyncio.Lock()  # calls run in parallel, and the first one does the work for all

    async def run(args: SearchCode) -> Result:
        async with indexing:
            found = await find_code(root, index, args.query, rank, visible)
        return Result("\n\n".join(map(shown, found)) or "No matches.")

    return define(SearchCode, run, lambda _: Access("read", str(root), read_only=True))
