"""A reader with the pages and an empty folder ends up with each chapter's agent, byte for byte."""

from functools import cache

import pytest

from course.book.blocks import TOUR, page_of, to_type
from course.book.runs import write_files
from course.book.site import unprinted
from course.book.typist import type_page
from course.chapters import chapter, chapters
from tests.course.test_demos import failures

TYPED_PAGES = [*(page_of(each) for each in chapters()), TOUR]
every_page = pytest.mark.parametrize("page", TYPED_PAGES, ids=lambda page: page.name)


@cache
def typed_up_to(page):
    number = TYPED_PAGES.index(page)
    files = typed_up_to(TYPED_PAGES[number - 1]) if number else {}
    return type_page(page.read_text("utf-8"), files)


@every_page
def test_a_page_prints_every_line(page):
    assert unprinted(page) == []


@every_page
def test_from_an_empty_folder_the_bytes_are_the_books(page):
    leg, typed = to_type(page), typed_up_to(page)
    assert {name for name in typed if name == "main.py" or "/" in name} == set(leg.after)
    for name, source in typed.items():
        if (leg.folder / name).exists():  # all but an earlier page's primer, and the tour's main.py
            assert source.encode() == (leg.folder / name).read_bytes(), name


@pytest.mark.parametrize("number", range(1, len(chapters()) + 1), ids=lambda n: page_of(chapter(n)).name)
def test_from_an_empty_folder_the_demo_passes(number, tmp_path):
    """Without `quick_starts`, so that each chapter is once started in a Python that has imported nothing."""
    write_files(tmp_path / "mine", typed_up_to(page_of(chapter(number))))
    assert failures(number, tmp_path / "mine" / "main.py", tmp_path) == []
