"""Figures as Markdown tables, and the file that keeps the latest of each group."""

import json
import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.figures import Row

RESULTS = Path(__file__).with_name("results.json")
VERSION = 1


def cell(value: str | float) -> str:
    if isinstance(value, str):
        return value.replace("|", "\\|")
    places = 0 if isinstance(value, int) or abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{places}f}"


def table(rows: Sequence[Row]) -> str:
    """Padded, so that it also reads well in a terminal."""
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = [cell(name), *(cell(row.get(name, "")) for row in rows)]
        width = max(3, *map(len, cells))
        words = all(isinstance(row.get(name, ""), str) for row in rows)
        head, *body = [each.ljust(width) if words else each.rjust(width) for each in cells]
        columns.append([head, "-" * width if words else ":".rjust(width, "-"), *body])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def hardware() -> str:
    facts = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", facts.read_text()) if facts.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    processor = named[1] if named else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GB, {platform.system()}"


def save(group: str, rows: Sequence[Row], path: Path = RESULTS) -> None:
    """The other groups stay as they are, each with the machine that it was measured on."""
    groups = json.loads(path.read_bytes())["groups"] if path.exists() else {}
    rounded = [{k: v if isinstance(v, str) else round(v, 3) for k, v in row.items()} for row in rows]
    groups[group] = {"hardware": hardware(), "python": platform.python_version(), "rows": rounded}
    path.write_text(json.dumps({"version": VERSION, "groups": groups}, indent=1) + "\n", "utf-8")


def markdown(group: str, path: Path = RESULTS) -> str:
    """One saved group, for the docs."""
    groups = json.loads(path.read_bytes())["groups"] if path.exists() else {}
    if (saved := groups.get(group)) is None:
        raise ValueError(f"There are no saved figures for {group}. Run `python run.py bench {group} --save`.")
    return f"{table(saved['rows'])}\n\nMeasured on {saved['hardware']}, with Python {saved['python']}."
