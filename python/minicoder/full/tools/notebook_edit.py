"""Edit a notebook through the text that Read shows, and carry the change back into its JSON.

So a notebook needs no tool of its own, and every rule and hook that guards Edit guards it too.
"""

import re
from dataclasses import dataclass

from minicoder.full.tools.notebook_file import CELL_TYPES, Cell, Notebook, fresh_id
from minicoder.full.tools.notebook_text import opening, sources, tag_for
from minicoder.full.tools.splice import splice
from minicoder.messages import Json

DELETED = "deleted"
MAX_NAMED_CELLS = 20


@dataclass(frozen=True)
class Draft:
    """A cell as the edited text has it."""

    id: str  # empty for a new one
    type: str
    source: str


def edit_notebook(notebook: Notebook, old: str, new: str, *, everywhere: bool) -> bytes:
    try:
        text = splice(sources(notebook), old, new, everywhere=everywhere).decode()
    except ValueError as error:
        raise ValueError(
            f"{error}\nIn a notebook, Edit matches the cells that Read shows, not outputs or JSON."
        ) from None
    unplaced = {cell.id: cell for cell in notebook.cells}
    taken = set(unplaced)
    stored = []
    for draft in drafts(notebook, text):
        cell = unplaced.pop(draft.id, None)
        if draft.id and cell is None:
            raise ValueError(f"The id {draft.id} is unknown, or used twice. Give a new cell no id.")
        if draft.type == DELETED:
            continue
        if cell is None:
            name = fresh_id(draft.source, taken)
            taken.add(name)
            stored.append(notebook.dump(new_cell(draft, name if notebook.stores_ids else "")))
        elif (cell.type, cell.source) == (draft.type, draft.source):
            stored.append(cell.stored)
        else:
            stored.append(notebook.dump(revised(cell, draft)))
    return notebook.with_cells(stored)


def drafts(notebook: Notebook, text: str) -> list[Draft]:
    tag = tag_for(notebook)
    types = "|".join([*CELL_TYPES, DELETED])
    starts = re.compile(rf'<{tag}(?: id="([^"]*)")? type="({types})">')
    form = f'A cell is a line <{tag} type="code"> (or markdown, or raw), its source, and a line </{tag}>.'
    first, last = opening(notebook), "</notebook>"
    text = text.rstrip()
    if not text.startswith(first) or not text.endswith(last):
        raise ValueError("The <notebook> and </notebook> lines must stay as they are, first and last.")
    found = []
    start = None  # the opening tag of the cell that we are in
    lines: list[str] = []
    for line in text.removeprefix(first).removesuffix(last).split("\n"):
        if start is None:
            start = starts.fullmatch(line)
            lines = []
            if start is None and line.strip():
                raise ValueError(f"That would leave {line[:80]!r} outside any cell. {form}")
        elif line == f"</{tag}>":
            found.append(Draft(start[1] or "", start[2], "\n".join(lines)))
            start = None
        elif re.match(rf"</?{tag}\b", line):
            raise ValueError(f"That would put {line[:80]!r} inside a cell. {form}")
        else:
            lines.append(line)
    if start:
        raise ValueError(f"That would leave the last cell open. {form}")
    return found


def new_cell(draft: Draft, name: str) -> Json:
    fields: Json = {"cell_type": draft.type, "metadata": {}, "source": draft.source.splitlines(keepends=True)}
    if name:
        fields["id"] = name
    if draft.type == "code":
        fields.update(execution_count=None, outputs=[])
    return dict(sorted(fields.items()))  # as Jupyter orders them


def revised(cell: Cell, draft: Draft) -> Json:
    """Its metadata stays, and so do its outputs, as when a person types in Jupyter."""
    fields = {**cell.fields, "cell_type": draft.type, "source": draft.source}
    if isinstance(cell.fields["source"], list):
        fields["source"] = draft.source.splitlines(keepends=True)
    if draft.type == cell.type:
        return fields
    if draft.type == "code":
        if fields.pop("attachments", None):
            raise ValueError(
                f"Cell {cell.id} has attachments, which a code cell cannot keep. Insert a new cell."
            )
        fields.update(execution_count=None, outputs=[])
    else:
        fields.pop("execution_count", None)
        fields.pop("outputs", None)
    return dict(sorted(fields.items()))


def remarks(before: Notebook, after: Notebook) -> str:
    """What the model cannot know from its own call."""
    earlier = {cell.id: cell.source for cell in before.cells}
    new_ids = [cell.id for cell in after.cells if cell.id not in earlier]
    words = ""
    if new_ids:
        words += f" New cell ids: {', '.join(new_ids[:MAX_NAMED_CELLS])}."
    if any(cell.fields.get("outputs") and earlier.get(cell.id) != cell.source for cell in after.cells):
        words += " Nothing was run: the outputs are still those of the old source."
    return words
