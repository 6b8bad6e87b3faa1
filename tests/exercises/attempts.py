"""What learners might write: for each chapter, one right answer unlike the book's, and slips made in it."""

import tomllib
from pathlib import Path

from course.exercises.source import with_body


def attempts(chapter):
    return tomllib.loads(
        (Path(__file__).parent / "answers" / f"{chapter.folder.name}.toml").read_text("utf-8")
    )


def written(sheet, slip=None):
    """The exercise's file with the other answer in its blanks, and perhaps one slip."""
    source, bodies = sheet.blank(), attempts(sheet.chapter)["right"]
    assert tuple(bodies) == sheet.task.symbols
    if slip:
        assert sum(body.count(slip["old"]) for body in bodies.values()) == 1
        bodies = {symbol: body.replace(slip["old"], slip["new"]) for symbol, body in bodies.items()}
    for symbol, body in bodies.items():
        source = with_body(source, symbol, body.strip())
    return source
