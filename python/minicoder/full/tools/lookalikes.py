"""Find a file whose name looks like the one asked for, but is spelled with other characters.

An é can be one character or two, and macOS puts a narrow space in the name of a screenshot.
"""

import json
import os
import re
import unicodedata
from pathlib import Path

# Curly quotes and dashes become plain ones, and characters that have no width are dropped.
PLAIN = str.maketrans("‘’“”‐‑–", "''\"\"---", "\u200b\u200e\u200f\ufeff")


def looks(name: str) -> str:
    return re.sub(r"\s", " ", unicodedata.normalize("NFC", name)).translate(PLAIN)


def lookalike(path: Path) -> Path | None:
    """`path` with each missing part respelled as it is on disk. None if no part has a twin there."""
    found = Path()
    for name in path.parts:
        found = found / spelling_in(found, name)
    return None if found == path else found


def spelling_in(folder: Path, name: str) -> str:
    if os.path.lexists(folder / name):
        return name
    try:
        entries = os.listdir(folder)
    except OSError:
        return name
    wanted = looks(name)
    twins = [entry for entry in entries if looks(entry) == wanted]
    return min(twins, default=name)


def missing(path: Path) -> str:
    """What to say of a path that does not exist."""
    twin = lookalike(path)
    if twin is None:
        return f"{path} does not exist."
    escaped = json.dumps(str(twin))
    return f"{path} does not exist. A name on disk only looks the same. Use {twin}, in JSON {escaped}."
