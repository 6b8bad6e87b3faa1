"""How often the right note or function is among the first five found, and how long finding takes.

Run `python -m benchmarks.recall`. It needs the `embeddings` extra, and downloads the local model once.
The weights were chosen on the even-numbered questions (`--tuning`). The figures come from the odd ones,
and from a second set, of prompts that name an identifier, which had no part in choosing.
"""

import argparse
import ast
import asyncio
import json
import re
import statistics
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from course.notes import sample_notes
from minicoder.full.common.index import Index, Rank
from minicoder.full.memory.notes import CheckedNotes
from minicoder.full.memory.recall import by_keywords, find_notes
from minicoder.full.search.code import find_code
from minicoder.full.search.embedders import Embedder, local
from minicoder.full.search.hybrid import CODE, NOTES, Blend, hybrid
from minicoder.messages import Json

DATA = json.loads((Path(__file__).parent / "data" / "recall.json").read_text("utf-8"))
NAMED = json.loads((Path(__file__).parent / "data" / "recall_named.json").read_text("utf-8"))
ALL_NOTES = {**sample_notes(), **DATA["notes"]}
SIZES = (1_000, 10_000)
TIMED_QUERIES = 30
MODULES = (
    *("base64", "bdb", "calendar", "cmd", "codecs", "configparser", "contextlib", "difflib", "filecmp"),
    *("fractions", "ftplib", "gzip", "heapq", "imaplib", "inspect", "ipaddress", "mimetypes", "pprint"),
    *("queue", "random", "sched", "shutil", "smtplib", "statistics", "tempfile", "textwrap", "threading"),
)


def fail(problem: str) -> None:
    """Falling back to keywords in silence would put one method's figures under another's name."""
    raise RuntimeError(problem)


def methods(embedder: Embedder, blend: Blend, keywords: Rank) -> dict[str, Rank]:
    return {
        "keywords": keywords,
        "embeddings": hybrid(embedder, replace(blend, keywords=0, double_hit=0), fail),
        "hybrid": hybrid(embedder, blend, fail),
    }


def write_notes(folder: Path, notes: Mapping[str, str]) -> dict[str, Path]:
    folder.mkdir()
    for name, text in notes.items():
        (folder / f"{name}.md").write_text(text, "utf-8")
    return {"project": folder}


async def on_notes(scratch: Path, embedder: Embedder, half: slice) -> Json:
    folders, index = write_notes(scratch / "notes", ALL_NOTES), Index(scratch / "notes.db")
    questions, unrelated = list(DATA["questions"].items())[half], DATA["unrelated"][half]
    ranks = methods(embedder, NOTES, by_keywords)

    async def names(query: str, rank: Rank) -> list[str]:
        return [note.name for note in await find_notes(CheckedNotes(folders), index, query, rank, fail)][:5]

    async def recall(cases: Sequence[tuple[str, str]]) -> Json:
        scores = {}
        for method, rank in ranks.items():
            scores[method] = statistics.fmean([name in await names(query, rank) for name, query in cases])
        return {"queries": len(cases), "recall@5": scores}

    silent = {}
    for method, rank in ranks.items():
        silent[method] = statistics.fmean([not await names(query, rank) for query in unrelated])
    return {
        "notes": len(ALL_NOTES),
        "paraphrased": await recall(questions),
        "named": await recall(list(NAMED["questions"].items())),
        "silent": silent,
    }


def hold_out(source: Path, target: Path) -> Iterator[tuple[str, str, int]]:
    """Copy a module without its docstrings. Yields each function's first sentence, file and `def` line."""
    lines = source.read_text("utf-8").split("\n")
    for node in ast.walk(ast.parse("\n".join(lines))):
        if not isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        docstring = ast.get_docstring(node)
        if not docstring:
            continue
        first = node.body[0]
        for row in range(first.lineno - 1, first.end_lineno or first.lineno):
            lines[row] = ""
        if len(node.body) == 1:
            lines[first.lineno - 1] = " " * first.col_offset + "pass"
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            sentence = re.split(r"\.\s|\n\n", docstring)[0].split()
            if len(sentence) >= 4:
                yield " ".join(sentence), target.name, node.lineno
    target.write_text("\n".join(lines), "utf-8")


async def on_code(scratch: Path, embedder: Embedder, half: slice) -> Json:
    root, index, library = scratch / "code", Index(scratch / "code.db"), Path(sysconfig.get_path("stdlib"))
    root.mkdir()
    cases = [case for name in MODULES for case in hold_out(library / f"{name}.py", root / f"{name}.py")]
    uses = Counter(query for query, _, _ in cases)
    cases = [case for case in cases if uses[case[0]] == 1][half]  # a shared sentence has no one right answer

    async def finds(rank: Rank, query: str, file: str, line: int) -> bool:
        found = (await find_code(root, index, query, rank, lambda _: True))[:5]
        return any(each.source == file and 0 <= line - each.line <= each.text.count("\n") for each in found)

    recall, index_seconds = {}, {}
    for method, rank in methods(embedder, CODE, hybrid(None, CODE, fail)).items():
        start = time.perf_counter()
        await finds(rank, *cases[0])
        if method != "hybrid":  # which finds both already built
            index_seconds[method] = time.perf_counter() - start
        recall[method] = statistics.fmean([await finds(rank, *case) for case in cases])
    [(passages,)] = index.rows("SELECT count(*) FROM passages")
    return {"passages": passages, "queries": len(cases), "recall@5": recall, "index_seconds": index_seconds}


async def timings(scratch: Path, embedder: Embedder, size: int) -> Json:
    """Every query includes the look at each file that notices hand edits."""
    pairs = list(ALL_NOTES.items()) * (size // len(ALL_NOTES) + 1)
    notes = {f"{name}-{number}": text for number, (name, text) in enumerate(pairs[:size])}
    folders, index = write_notes(scratch / str(size), notes), Index(scratch / f"{size}.db")
    figures = {}
    for method, rank in {"keywords": by_keywords, "hybrid": hybrid(embedder, NOTES, fail)}.items():
        seconds = []
        for query in list(DATA["questions"].values())[: 1 + TIMED_QUERIES]:
            start = time.perf_counter()
            await find_notes(CheckedNotes(folders), index, query, rank, fail)
            seconds.append(time.perf_counter() - start)
        figures[method] = {"index_seconds": seconds[0], "warm_ms": 1000 * statistics.median(seconds[1:])}
    return figures


def measure(embedder: Embedder | None = None, sizes: Sequence[int] = SIZES, tuning: bool = False) -> Json:
    async def run(scratch: Path, embedder: Embedder) -> Json:
        half = slice(0 if tuning else 1, None, 2)
        return {
            "model": embedder.name,
            "notes": await on_notes(scratch, embedder, half),
            "standard_library": await on_code(scratch, embedder, half),
            "timings": {str(size): await timings(scratch, embedder, size) for size in sizes},
        }

    with tempfile.TemporaryDirectory() as scratch:
        return asyncio.run(run(Path(scratch), embedder or local()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the half that weights may be chosen on")
    figures = json.dumps(measure(tuning=parser.parse_args().tuning), indent=2)
    print(re.sub(r"(\.\d{3})\d+", r"\1", figures))


if __name__ == "__main__":
    main()
