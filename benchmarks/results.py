"""Figures as Markdown tables, and the file that keeps the latest of each group."""

import json
import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.figures import Row
from mock_model.backend import Json

RESULTS = Path(__file__).with_name("results.json")
VERSION = 1


def cell(value: str | float) -> str:
    if isinstance(value, str):
        return value.replace("|", "\\|")
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    if abs(value) >= 10:
        return f"{value:.1f}"
    return f"{value:.2f}"


def column(name: str, rows: Sequence[Row]) -> list[str]:
    """Its heading, rule and cells, all of one width. Words go to the left, and figures to the right."""
    values = [row.get(name, "") for row in rows]
    cells = [cell(value) for value in (name, *values)]
    width = max(3, *map(len, cells))
    if all(isinstance(value, str) for value in values):
        heading, *body = [each.ljust(width) for each in cells]
        return [heading, "-" * width, *body]
    heading, *body = [each.rjust(width) for each in cells]
    return [heading, ":".rjust(width, "-"), *body]


def table(rows: Sequence[Row]) -> str:
    """Padded, so that it also reads well in a terminal."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [column(name, rows) for name in names]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def hardware() -> str:
    facts = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", facts.read_text()) if facts.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    processor = named[1] if named else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GB, {platform.system()}"


def saved_groups(path: Path) -> dict[str, Json]:
    if not path.exists():
        return {}
    return dict(json.loads(path.read_bytes())["groups"])


def save(group: str, rows: Sequence[Row], path: Path = RESULTS) -> None:
    """The other groups stay as they are, each with the machine that it was measured on."""
    groups = saved_groups(path)
    rounded = [{k: v if isinstance(v, str) else round(v, 3) for k, v in row.items()} for row in rows]
    groups[group] = {"hardware": hardware(), "python": platform.python_version(), "rows": rounded}
    path.write_text(json.dumps({"version": VERSION, "groups": groups}, indent=1) + "\n", "utf-8")


def saved(group: str, path: Path = RESULTS) -> Json:
    groups = saved_groups(path)
    if group not in groups:
        raise ValueError(f"There are no saved figures for {group}. Run `python run.py bench {group} --save`.")
    return groups[group]


def machine(group: str = "race", path: Path = RESULTS) -> str:
    found = saved(group, path)
    return f"{found['hardware']}, with Python {found['python']}"


def markdown(group: str, path: Path = RESULTS, only: str = "") -> str:
    """One saved group, for the docs. `only` is a regular expression for the first cell of the rows to show.

    The docs name the race's machine once, so a table names its own only if that is another.
    """
    rows = []
    for row in saved(group, path)["rows"]:
        label, *_ = row.values()
        if re.search(only, str(label)):
            rows.append(row)
    if "race" in saved_groups(path) and machine(group, path) != machine("race", path):
        return f"{table(rows)}\n\nMeasured on {machine(group, path)}."
    return table(rows)
