"""A tool's result, folded to the few rows that matter most."""

import re
import textwrap

from rich.text import Text

from minicoder.console import visible
from minicoder.full.terminal.diff_rows import MIN_ROOM, diff_rows
from minicoder.tool import Result

# How many lines stay, from the start and from the end.
USUAL = (2, 3)
FAILURE = (2, 10)
REPORT = (12, 3)
DIFF = (80, 0)
MAX_DIFF_LINE_CHARS = 1_000
MAX_ERROR_ROWS = 4
REMINDER_TAG = re.compile(r"\n</?system-reminder>$", re.MULTILINE)
NUMBERED = re.compile(r"^(\d+)\t", re.MULTILINE)
MAX_DIGITS = 12  # int() refuses a number with thousands
UNFOLD = " (Ctrl+O)"


def shortened(lines: list[str], head: int, tail: int, hint: str = "") -> list[str]:
    hidden = len(lines) - head - tail
    if hidden < 2:
        return lines
    return [*lines[:head], f"… {hidden} more lines{hint}", *lines[head + hidden :]]


def quoted(lines: list[str], style: str, width: int) -> list[Text]:
    rows = []
    for line in lines:
        words = visible(line[:width].removesuffix("\r")).expandtabs(4)
        row = Text.assemble(("  │ ", "dim"), (words, style))
        row.truncate(width, overflow="ellipsis")
        rows.append(row)
    return rows


def wrapped(line: str, width: int) -> list[str]:
    """Why a call failed is worth a few rows: the end of it often says what to do."""
    room = max(width - len("  │ "), MIN_ROOM)
    return textwrap.wrap(cut(line), room, max_lines=MAX_ERROR_ROWS, placeholder="…", break_on_hyphens=False)


def folded_diff(diff: str, width: int) -> list[Text]:
    lines = shortened(diff.split("\n"), *DIFF, UNFOLD)
    return diff_rows([visible(cut(line)) for line in lines], width)


def cut(line: str) -> str:
    if len(line) > MAX_DIFF_LINE_CHARS:
        return line[:MAX_DIFF_LINE_CHARS] + "…"
    return line


def excerpt(result: Result, width: int, *, report: bool) -> list[Text]:
    """A failure explains itself at its end, and a sub-agent's report at its start."""
    lines = REMINDER_TAG.sub("", result.text).rstrip().split("\n")
    if not any(lines):
        lines = ["(no output)"]
    if result.is_error:
        if not lines[-1].startswith("Exit code"):
            lines[0] = f"Error: {lines[0]}"
        if len(lines) == 1:
            lines = wrapped(lines[0], width)
        return quoted(shortened(lines, *FAILURE, UNFOLD), "red", width)
    if len(lines) > sum(USUAL):
        numbers = NUMBERED.findall(result.text[:100_000])
        if is_page(numbers, lines):
            return quoted([f"lines {numbers[0]} to {numbers[-1]}{UNFOLD}"], "dim", width)
    head, tail = REPORT if report else USUAL
    return quoted(shortened(lines, head, tail, UNFOLD), "dim", width)


def is_page(numbers: list[str], lines: list[str]) -> bool:
    """Part of a file, as Read gives it. Any few lines of that would say nothing."""
    if len(numbers) <= len(lines) / 2:
        return False
    first = int(numbers[0][:MAX_DIGITS])
    last = int(numbers[-1][:MAX_DIGITS])
    return last - first + 1 == len(numbers)
