"""The code stays small enough to type, and what was typed is what ships."""

import ast
import difflib
import re

import pytest

from course.book.manuscript import last_step
from course.chapters import PACKAGE, chapters
from course.diff import lines_added

MOST_ADDED, MOST_IN_ALL, MOST_IN_LAST_STEP, MOST_COLUMNS = 250, 1800, 90, 100
every_chapter = pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.folder.name)


def too_wide(files):
    lines = [(name, line) for name, source in files.items() for line in source.split("\n")]
    return [(name, line) for name, line in lines if len(line) > MOST_COLUMNS]


@every_chapter
def test_a_chapter_adds_little(chapter):
    assert lines_added(str(chapter.number)) <= MOST_ADDED


@every_chapter
def test_lines_fit_the_page(chapter):
    assert too_wide(chapter.sources()) == []


def test_the_last_chapter_is_small():
    lines = "\n".join(chapters()[-1].sources().values()).split("\n")
    assert len([line for line in lines if line.strip()]) <= MOST_IN_ALL


@pytest.mark.parametrize("chapter", chapters()[:3], ids=lambda chapter: chapter.folder.name)
def test_the_first_chapters_are_synchronous(chapter):
    for name, source in chapter.sources().items():
        assert not re.search(r"\b(Async\w+|Await|asyncio)\b", ast.dump(ast.parse(source))), name


def test_the_full_agent_holds_the_last_chapter_and_adds_little_to_it():
    leg, added = last_step(), []
    for name, source in leg.after.items():
        diff = list(difflib.unified_diff(leg.before[name].split("\n"), source.split("\n"), n=0))[2:]
        added += [line for line in diff if line.startswith("+") and line[1:].strip()]
    assert len(added) <= MOST_IN_LAST_STEP
    assert too_wide(leg.after) == []


def test_the_full_agent_does_not_know_that_it_is_in_a_book():
    assert not [p for p in PACKAGE.rglob("*.py") if re.search(r"(?i)\bchapters?\b", p.read_text("utf-8"))]
