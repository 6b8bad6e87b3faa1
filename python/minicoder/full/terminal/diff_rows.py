"""A diff as coloured rows, each with its line's number in the file."""

import re

from rich.cells import chop_cells
from rich.text import Text

HUNK = re.compile(r"@@ -(?P<old>\d{1,12})(,\d+)? \+(?P<new>\d{1,12})(,\d+)? @@")
STYLES = {"+": "green", "-": "red"}
MIN_ROOM = 8  # columns for a line's own text, however narrow the window


def with_numbers(lines: list[str]) -> list[tuple[str, str]]:
    """A removed line has its old number, and any other its new one.

    A diff that does not start with a hunk's header is of an extract, so its place in the file is unknown.
    """
    if not HUNK.fullmatch(lines[0]):
        return [("", line) for line in lines]
    numbered: list[tuple[str, str]] = []
    old = new = 0
    for line in lines:
        header = HUNK.fullmatch(line)
        if header:
            old, new = int(header["old"]), int(header["new"])
            if numbered:
                numbered.append(("…", " "))
        elif line.startswith("-"):
            numbered.append((str(old), line))
            old += 1
        elif line.startswith("+"):
            numbered.append((str(new), line))
            new += 1
        elif line.startswith(" "):
            numbered.append((str(new), line))
            old += 1
            new += 1
        else:
            numbered.append(("", line))
    return numbered


def diff_rows(lines: list[str], width: int) -> list[Text]:
    """The lines must hold no control codes. A long one goes on below itself, clear of the numbers."""
    numbered = with_numbers(lines)
    digits = max(len(number) for number, _ in numbered)
    room = max(width - digits - len("   + "), MIN_ROOM)
    rows = []
    for number, line in numbered:
        if not line.startswith(("+", "-", " ")):  # a remark, and no line of the file
            rows.append(Text(f"  {line}", "dim"))
            continue
        sign = line[0]
        style = STYLES.get(sign, "")
        margin = f"  {number:>{digits}} {sign} "
        for piece in chop_cells(line[1:].expandtabs(4), room) or [""]:
            rows.append(Text.assemble((margin, style or "dim"), (piece, style)))
            margin = " " * len(margin)
    return rows
