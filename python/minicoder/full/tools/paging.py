"""Cut a file into the numbered pages that Read shows."""

import io
from itertools import islice

MAX_READ_CHARS = 50_000
MAX_LINE_CHARS = 2_000


def numbered(data: bytes, first: int, limit: int, room: int) -> tuple[str, list[int]]:
    """A page of at most `limit` lines and `room` characters, and the numbers of the lines shown whole."""
    if not data:
        return "[The file is empty.]", []
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace")
    rows: list[str] = []
    whole_lines = []
    for number, line in enumerate(islice(lines, first - 1, None), first):
        too_long = len(line.removesuffix("\n")) > MAX_LINE_CHARS
        if too_long:
            line = f"{line[:MAX_LINE_CHARS]} [line cut]\n"
        row = f"{number}\t{line}"
        room -= len(row)
        if len(rows) == limit or (rows and room < 0):
            rows.append(f"[There is more: read on with offset={number}.]")
            break
        rows.append(row)
        if not too_long:
            whole_lines.append(number)
    if not rows:
        return f"[The file ends before line {first}.]", []
    return "".join(rows), whole_lines
