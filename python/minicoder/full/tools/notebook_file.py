"""A Jupyter notebook as it is stored: JSON, which we change one cell at a time.

nbformat would write the whole file again in its own style. Here, the rest stays byte for byte.
"""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from minicoder.messages import Json

CELL_TYPES = ("code", "markdown", "raw")
VALID_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
FIRST_MINOR_WITH_IDS = 5
BETWEEN_VALUES = re.compile(r"[\s,:]*")
INDENT = re.compile(r'\{\s*\n([ \t]*)"')


@dataclass(frozen=True)
class Cell:
    id: str
    type: str
    source: str
    fields: Json
    stored: str  # its JSON, as the file has it


@dataclass(frozen=True)
class Notebook:
    head: str  # the file's text before the first cell
    cells: list[Cell]
    tail: str  # and after the last
    language: str
    stores_ids: bool

    def layout(self) -> tuple[str | None, str]:
        """One level of indentation, and what starts a cell's line. JSON on one line has neither."""
        found = INDENT.search(self.head)
        if not found:
            return None, ""
        newline = "\r\n" if "\r\n" in self.head else "\n"
        return found[1], newline + 2 * found[1]

    def dump(self, fields: Json) -> str:
        indent, line_start = self.layout()
        return json.dumps(fields, indent=indent, ensure_ascii=False).replace("\n", line_start)

    def with_cells(self, stored: list[str]) -> bytes:
        indent, line_start = self.layout()
        head, tail = self.head, self.tail
        if not stored:
            head, tail = head.rstrip(), tail.lstrip()
        elif not self.cells and indent is not None:  # open up the `[]`
            head = head.rstrip() + line_start
            tail = line_start.removesuffix(indent) + tail
        text = head + f",{line_start}".join(stored) + tail
        return text.encode(errors="backslashreplace")  # half of a surrogate pair goes back to its escape


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def parse(data: bytes) -> Notebook | None:
    """None for what is not a sound notebook of format 4, such as one with a merge conflict in it."""
    try:
        text = data.decode()
        whole = json.loads(text.removeprefix("\ufeff"))
        if whole["nbformat"] != 4 or not isinstance(whole["cells"], list):
            return None
        members = spans(text, text.index("{"))
        names = [json.loads(text[start:end]) for start, end in members[0::2]]
        list_start, list_end = dict(zip(names, members[1::2], strict=True))["cells"]
        places = spans(text, list_start)
        cells: dict[str, Cell] = {}
        for fields, (start, end) in zip(whole["cells"], places, strict=True):
            cell = read_cell(fields, text[start:end], taken=cells)
            cells[cell.id] = cell
        language = language_in(whole.get("metadata", {}))
        stores_ids = whole.get("nbformat_minor", 0) >= FIRST_MINOR_WITH_IDS
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    head_end = places[0][0] if places else list_end - 1
    tail_start = places[-1][1] if places else list_end - 1
    return Notebook(text[:head_end], list(cells.values()), text[tail_start:], language, stores_ids)


def language_in(metadata: Json) -> str:
    name = metadata.get("language_info", {}).get("name")
    return str(name or metadata.get("kernelspec", {}).get("language") or "")


def spans(text: str, opening: int) -> list[tuple[int, int]]:
    """Where each item starts and ends in the JSON list at `opening`. For an object, each name and value."""
    decoder = json.JSONDecoder()
    found: list[tuple[int, int]] = []
    end = opening + 1
    while True:
        gap = BETWEEN_VALUES.match(text, end)
        start = gap.end() if gap else end
        if text[start] in "]}":
            return found
        _, end = decoder.raw_decode(text, start)
        found.append((start, end))


def read_cell(fields: Json, stored: str, taken: Collection[str]) -> Cell:
    if fields["cell_type"] not in CELL_TYPES:
        raise ValueError("not a type of cell")
    source = joined(fields["source"])
    name = str(fields.get("id", ""))
    if not VALID_ID.fullmatch(name) or name in taken:
        name = fresh_id(source, taken)
    return Cell(name, fields["cell_type"], source, fields, stored)


def joined(text: Any) -> str:
    """A notebook stores a text as one string, or as a list of lines."""
    if not isinstance(text, str):
        text = "".join(text)
    return str(text).encode(errors="replace").decode()


def fresh_id(source: str, taken: Collection[str]) -> str:
    """Made from the source and not the position, so that it still fits after another cell is inserted."""
    name = hashlib.sha256(source.encode()).hexdigest()[:8]
    if name in taken:
        name = hashlib.sha256(f"{len(taken)} {source}".encode()).hexdigest()[:12]
    return name
