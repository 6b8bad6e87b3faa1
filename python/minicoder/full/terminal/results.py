"""A tool's result, folded to the few rows that matter most."""

import re

from rich.text import Text

from minicoder.console import visible
from minicoder.tool import Result

# How many lines stay, from the start and from the end.
USUAL, FAILURE, REPORT, DIFF = (2, 3), (2, 10), (12, 3), (80, 0)
DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
REMINDER_TAG = re.compile(r"\n</?system-reminder>$", re.MULTILINE)
NUMBERED = re.compile(r"^(\d+)\t", re.MULTILINE)
UNFOLD = " (Ctrl+O)"


def shortened(lines: list[str], head: int, tail: int, hint: str = "") -> list[str]:
    hidden = len(lines) - head - tail
    return lines if hidden < 2 else [*lines[:head], f"… {hidden} more lines{hint}", *lines[head + hidden :]]


def quoted(lines: list[str], style: str, width: int) -> list[Text]:
    rows = []
    for line in lines:
        row = Text.assemble(("  │ ", "dim"), (visible(line[:width].removesuffix("\r")).expandtabs(4), style))
        row.truncate(width, overflow="ellipsis")
        rows.append(row)
    return rows


def coloured(diff: str) -> list[Text]:
    lines = shortened(diff.split("\n"), *DIFF, UNFOLD)
    return [Text("  " + visible(line[:1000]), DIFF_STYLES.get(line[:1], "")) for line in lines]


def excerpt(result: Result, width: int, report: bool) -> list[Text]:
    """A failure explains itself at its end, and a sub-agent's report at its start."""
    lines = REMINDER_TAG.sub("", result.text).rstrip().split("\n")
    lines = lines if any(lines) else ["(no output)"]
    if result.is_error:
        lines[0] = lines[0] if lines[-1].startswith("Exit code") else f"Error: {lines[0]}"
        return quoted(shortened(lines, *FAILURE, UNFOLD), "red", width)
    if len(lines) > sum(USUAL) and is_page(numbers := NUMBERED.findall(result.text[:100_000]), lines):
        return quoted([f"lines {numbers[0]} to {numbers[-1]}{UNFOLD}"], "dim", width)
    return quoted(shortened(lines, *(REPORT if report else USUAL), UNFOLD), "dim", width)


def is_page(numbers: list[str], lines: list[str]) -> bool:
    """Part of a file, as Read gives it. Any few lines of that would say nothing."""
    return 2 * len(numbers) > len(lines) and int(numbers[-1][:12]) - int(numbers[0][:12]) == len(numbers) - 1
