"""Every task can be failed and passed, in more ways than the book's."""

import ast

import pytest

from course.chapters import chapters
from course.exercises.judge import judge
from course.exercises.sheet import read_sheet
from course.exercises.source import BLANK, locate
from course.exercises.work import lay_out
from tests.exercises.attempts import attempts, written

every_chapter = pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.folder.name)
both_kinds = pytest.mark.parametrize("kind", ["exercise", "stretch"])
SLIPS = [(chapter, name) for chapter in chapters() for name in attempts(chapter)["wrong"]]


def verdict_on(sheet, source, folder, seed):
    lay_out(sheet.chapter, folder)
    (folder / sheet.task.file).write_text(source, "utf-8")
    return judge(sheet, folder, seed, seconds=30)


@every_chapter
@both_kinds
def test_the_blank_fails_and_says_why(chapter, kind, root):
    sheet = read_sheet(chapter, kind)
    verdict = verdict_on(sheet, sheet.blank(), root, 1)
    assert verdict.held == 0
    assert "your code goes here" in verdict.complaint


@every_chapter
@both_kinds
def test_the_books_answer_passes(chapter, kind, root):
    sheet = read_sheet(chapter, kind)
    verdict = verdict_on(sheet, sheet.answer(), root, 2)
    assert (verdict.complaint, verdict.held) == ("", len(sheet.rules))


@every_chapter
def test_another_answer_passes(chapter, root):
    sheet = read_sheet(chapter)
    assert verdict_on(sheet, written(sheet), root, 3).complaint == ""


@pytest.mark.parametrize(("chapter", "name"), SLIPS, ids=[f"{c.folder.name}-{name}" for c, name in SLIPS])
def test_a_slip_is_caught_and_explained(chapter, name, root):
    sheet, slip = read_sheet(chapter), attempts(chapter)["wrong"][name]
    assert slip["says"] in verdict_on(sheet, written(sheet, slip), root, 4).complaint


@every_chapter
def test_the_blank_holds_the_task_and_none_of_the_answer(chapter):
    sheet = read_sheet(chapter)
    functions = [locate(sheet.blank(), symbol) for symbol in sheet.task.symbols]
    assert sheet.text() in ast.get_docstring(functions[0])
    for function in functions:
        assert [ast.unparse(each) for each in function.body[1:] if ast.unparse(each) != "yield"] == [
            BLANK.replace('"', "'")
        ]
    assert 8 <= sum(line[0] == "+" and bool(line[1:].strip()) for line in sheet.diff()[2:]) <= 30
    assert all(sheet.rules) and all(read_sheet(chapter, "stretch").rules)
    assert len(attempts(chapter)["wrong"]) >= 2
