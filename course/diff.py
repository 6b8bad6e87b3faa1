"""What a chapter adds to the one before it."""

import difflib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping

from course.chapters import PACKAGE, chapter, chapters

COLOURS = {"+": "32", "-": "31", "@": "36"}


def sides(name: str) -> tuple[Mapping[str, str], Mapping[str, str]]:
    if name == "full":
        files = sorted(PACKAGE.rglob("*.py"))
        full = {path.relative_to(PACKAGE.parent).as_posix(): path.read_text("utf-8") for path in files}
        taught = chapters()[-1].sources()
        del taught["main.py"]  # the full agent has a front door of its own
        return taught, full
    number = chapter(name).number
    before = chapter(number - 1).sources() if number > 1 else {}
    return before, chapter(number).sources()


def diff_lines(name: str) -> Iterator[str]:
    before, after = sides(name)
    for file in {**after, **before}:
        old, new = before.get(file, "").splitlines(), after.get(file, "").splitlines()
        yield from difflib.unified_diff(old, new, f"before/{file}", f"after/{file}", lineterm="")


def lines_added(name: str) -> int:
    """Not counting blank lines."""
    added = [line[1:] for line in diff_lines(name) if line.startswith("+") and not line.startswith("+++ ")]
    return len([line for line in added if line.strip()])


def show_lines(lines: Iterable[str]) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line in lines:
        print(f"\x1b[{COLOURS[line[0]]}m{line}\x1b[0m" if coloured and line[0] in COLOURS else line)


def show_diff(name: str) -> int:
    show_lines(diff_lines(name))
    return 0
