"""The generators, on pages of their own."""

from xml.etree import ElementTree

import pytest

from course.book import drawing, runs
from course.book.excerpt import definition, select
from course.book.site import render, stale

SOURCE = "A, B = 1, 2\n\n\nclass C:\n    @property\n    def m(self):\n        return A\n"


def page_with(tmp_path, call):
    page = tmp_path / "page.md"
    page.write_text(f"<!-- [[[cog {call} ]]] -->\n<!-- [[[end]]] -->\n", "utf-8")
    return page


def test_code_is_found_by_symbol_and_cut_by_text():
    assert definition(SOURCE, "C.m") == "@property\ndef m(self):\n    return A"
    assert definition(SOURCE, "B") == "A, B = 1, 2"
    assert select("a\nb\nc\nd\nb", start="b", end="d", drop="c") == ["b", "d"]


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        ('code("tool.py", "Tool.attempt")', "```python\nasync def attempt("),
        ('diff("main.py", chapter=3)', "\n+from minicoder.prompt import"),
        ("chapter_table()", "| 1 | [The loop]("),
        ('limits(("Slack", "course/book/runs.py", "TOKEN_SLACK"))', f"| Slack | {runs.TOKEN_SLACK} |"),
        ('usage("python run.py 1")', "--before"),
    ],
)
def test_a_block_is_filled_and_an_edit_to_it_is_stale(tmp_path, call, shown):
    page = page_with(tmp_path, call)
    text = render(page)[page]
    assert shown in text
    page.write_text(text, "utf-8")
    assert not stale(page)
    page.write_text(text.replace(shown, f"{shown}x"), "utf-8")
    assert stale(page)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ('code("tool.py", "Gone")', "no Gone"),
        ('code("gone.py")', "no file gone.py"),
        ('code("tool.py", start="not there")', "No line holds"),
        ('output("python run.py 99")', "no chapter 99"),
        ('output("python run.py 1 --live")', "cannot use --live"),
        ('boxes("x", "A | B\\nA -> C")', "No box is named 'C'"),
    ],
)
def test_a_block_that_cannot_be_made_says_why(tmp_path, call, cause):
    with pytest.raises(ValueError, match=cause):
        render(page_with(tmp_path, call))


def test_recordings_may_differ_only_in_what_varies():
    old = ["Ran 3 tests in 0.003s", "1,000 tokens in #ab12", f"reply 1 |{'=':<40}| 5 ms", "* Read(a)"]
    new = ["* Read(a)", "Ran 3 tests in 0.120s", "1,020 tokens in #ffe0", f"reply 1 |{'==':>40}| 71 ms"]
    assert runs.alike(old, new)
    for before, after in [("3 tests", "4 tests"), ("1,020", "2,020"), ("Read", "Write")]:
        assert not runs.alike(old, [line.replace(before, after) for line in new])
    assert not runs.alike(old, new[1:])


def test_pictures_are_well_formed_whatever_the_labels():
    label = "<b> & co"
    for svg in (
        drawing.sequence(f"A -> B: {label}\nB -> B: note"),
        drawing.boxes(f"A | *B / more\n| C\nA -> B: {label}\nB ..> A\nA -> C"),
        drawing.terminal([label]),
    ):
        assert label in ElementTree.fromstring(svg).itertext()
