"""No page has drifted from the code."""

import difflib
import re
import sys

import pytest

from course.book.blocks import ASSETS, DOCS, on_disk, page_of
from course.book.site import pages, stale
from course.chapters import chapters
from tests.book import reading
from tests.book.reading import PAGES, label

every_page = pytest.mark.parametrize("page", PAGES, ids=label)


@pytest.mark.skipif(sys.platform == "win32", reason="the book shows POSIX paths")
@pytest.mark.parametrize("page", pages(), ids=label)
def test_generated_text_is_up_to_date(page, quick_starts):
    for path, text in stale(page).items():
        changes = difflib.unified_diff(on_disk(path).splitlines(), text.splitlines(), n=0, lineterm="")
        shown = "\n".join(line[:200] for line in changes)
        pytest.fail(f"{label(path)} is stale. Run `python run.py docs --update {label(page)}`.\n{shown}")


@every_page
def test_typed_python_is_marked_as_a_sketch(page):
    assert reading.unmarked_python(page.read_text("utf-8")) == [], "Use snippet(), or open with `# A sketch`."


@every_page
def test_names_in_prose_exist(page):
    assert reading.unknown_names(page.read_text("utf-8")) == [], "Not ours? List it in <!-- names: ... -->."


@every_page
def test_links_lead_somewhere(page):
    assert reading.broken_links(page) == []


@pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: page_of(chapter).name)
def test_a_chapter_has_the_shape_of_the_others(chapter):
    text = page_of(chapter).read_text("utf-8")
    assert reading.headings(text, "h1") == [f"{chapter.number}. {chapter.title}"]
    assert text.partition("## Check yourself")[2].count("<details markdown>") == 3
    assert "assets/traces/" in text and "assets/pictures/" in text


def test_no_picture_or_trace_is_left_over():
    book = "".join(page.read_text("utf-8") for page in PAGES)
    assert [label(path) for path in ASSETS.glob("*/*") if f"/{path.name})" not in book] == []


def test_the_site_builds_strictly_and_loads_nothing_from_outside(site):
    loads = re.compile(
        r"""<(?!a )\w+ [^>]*\b(?:src|href)=["']?(?:https?:)?//[^>]*|url\(["']?(?:https?:)?//"""
    )
    files = [path for path in site.rglob("*") if path.suffix in (".html", ".css", ".svg")]
    assert len(files) > len(list(DOCS.rglob("*.md")))
    assert [found for path in files for found in loads.findall(path.read_text("utf-8"))] == []


def test_the_checks_catch_what_they_are_for(tmp_path):
    page = tmp_path / "page.md"
    text = (
        "# A title\n\n`Tool.attempt` `Tool.atempt()` `--trace` `--tracer` `course/cli.py` `course/clii.py`\n"
        "`theirs_alone` [a](#a-title) [b](#gone) [c](gone.md)\n\n<!-- names: theirs_alone -->\n\n"
        "```python\nx = 1\n```\n\n```python\n# A sketch\nx = 2\n```\n\n"
        "<!-- [[[cog ]]] -->\n\n```python\nx = 3\n```\n\n<!-- [[[end]]] -->\n"
    )
    page.write_text(text, "utf-8")
    assert reading.unknown_names(text) == ["Tool.atempt()", "--tracer", "course/clii.py"]
    assert reading.broken_links(page) == ["#gone", "gone.md"]
    assert reading.unmarked_python(text) == ["x = 1"]
