"""Snippets say the right thing in any order, and the typist follows only what is unambiguous."""

import re
from itertools import permutations

import pytest

from course.book import runs
from course.book.blocks import DOCS, Blocks
from course.book.hooks import format_diff
from course.book.manuscript import Leg
from course.book.snippets import GrowingFile
from course.book.typist import Lost, follow, instructions, type_page

OLD = '''\
"""A file."""

import os

A = 1


def gone():
    pass


class Box:
    size: int

    def open(self):
        first()
        second()
        third()
        return 1


def moved():
    return 2
'''
NEW = '''\
"""A file."""

import os
import re

A = 1
B = 2  # new


def moved():
    return 3


class Box:
    size: int
    lid: bool

    def open(self):
        first()
        second()
        third()
        fourth()
        return 1

    # Why it shuts.
    @property
    def shut(self):
        return """

```"""
'''


def places(file, *symbols):
    return [snippet.instruction.place for snippet in file.print(symbols)]


def test_each_change_is_placed_in_words():
    file = GrowingFile("a.py", OLD, NEW)
    assert places(file, "imports") == ["in the imports"]
    assert places(file, "B") == ["add directly below `A`"]
    assert places(file, "Box.shut") == ["add after `Box.open`"]
    assert places(file, "Box.") == ["in `Box`"]
    [snippet] = file.print(["Box.open"])
    assert "+        fourth()" in snippet.instruction.lines
    assert NEW.split("\n")[snippet.line - 1] == "        fourth()"
    assert places(file) == ["delete `moved`", "replace `gone` with"]
    assert file.typed == NEW


@pytest.mark.parametrize(("old", "new"), [(OLD, NEW), (NEW, OLD), (None, NEW)])
def test_any_order_ends_in_the_same_bytes(old, new):
    for order in permutations(["imports", "B", "Box", "moved"]):
        file, source = GrowingFile("a.py", old, new), old
        for symbols in [*([symbol] for symbol in order), []]:
            if source != new:
                for snippet in file.print(symbols):
                    source = follow(snippet.instruction, source)
        assert source == new


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        (None, "", "new file: create it and leave it empty"),
        (OLD, None, "delete this file"),
        (OLD, "X = 1\n", "replace the whole file with"),
        ("A = 1\nB = 2\n", "A = 1\n\nB = 2\n", "change these lines"),
        ("A = 1\nB = 2\n", "A = 1\nB = 3\n", "replace `B` with"),
    ],
)
def test_whole_files_and_small_things(old, new, place):
    file = GrowingFile("a.py", old, new)
    assert places(file) == [place]
    assert file.typed == new


def test_context_grows_until_a_change_has_one_place():
    old = "def f():\n" + "    step()\n" * 9
    new = "def f():\n" + "    step()\n" * 4 + "    other()\n" + "    step()\n" * 5
    source = old
    for snippet in GrowingFile("a.py", old, new).print(["f"]):
        source = follow(snippet.instruction, source)
    assert source == new


@pytest.mark.parametrize(
    ("old", "symbol", "cause"),
    [(OLD, "A", "no change to A left to print. Left: imports"), (None, "Box.shut", 'Print "Box." before')],
)
def test_a_writers_mistake_is_named(old, symbol, cause):
    with pytest.raises(ValueError, match=cause):
        GrowingFile("a.py", old, NEW).print([symbol])


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("**`a.py`**, in `f`:\n\n```diff\n     step()\n+    more()\n```", "fit in 2 places"),
        ("**`a.py`**, in `f`:\n\n```diff\n-    leap()\n```", "fit in 0 places"),
        ("**`a.py`**, add after `g`:\n\n```python\nx = 1\n```", "there is no g"),
        ("**`a.py`**, delete `X`.", "X is there twice"),
        ("**`a.py`**, new file:\n\n```python\nx = 1\n```", "exists already"),
        ("**`b.py`**, add at the end:\n\n```python\nx = 1\n```", "no such file"),
        ("**`a.py`**, add at the end:\n\nSome prose.", "No code follows"),
    ],
)
def test_the_typist_does_not_guess(page, cause):
    with pytest.raises(Lost, match=cause):
        type_page(page, {"a.py": "X = 1\nX = 2\n\n\ndef f():\n    step()\n    step()\n"})


def test_a_page_is_typed_from_its_markdown_and_what_it_leaves_out_is_named(tmp_path):
    leg = Leg({"a.py": OLD}, {"a.py": NEW}, tmp_path)
    blocks = Blocks(DOCS / "chapters" / "01-loop.md")
    file = GrowingFile("a.py", OLD, NEW)
    page = "\n\n".join(map(blocks.captioned, file.print(["Box", "gone", "moved"])))
    assert leg.unprinted(page) == ["a.py: imports, B"]
    rest = "\n\n".join(map(blocks.captioned, file.print([])))
    assert leg.unprinted(f"{page}\n\n{rest}") == []
    assert leg.unprinted(f"{page}\n\n<!--\n{rest}\n-->") == ["a.py: imports, B"]


def test_a_checkpoint_sees_only_what_is_typed_and_has_a_model():
    script = "import os\nprint(os.listdir(), os.environ['ANTHROPIC_BASE_URL'][:16])"
    assert runs.run_typed("python a.py", {"a.py": script}, fails=False) == "['a.py'] http://127.0.0.1\n"
    with pytest.raises(ValueError, match="ended with code 2"):
        runs.run_typed("python b.py", {"a.py": script}, fails=False)


def test_copying_a_diff_gives_the_lines_as_they_end_up():
    html = format_diff(' if a < b:\n-    old()\n\n+    new("<b>")')
    assert 'data-copy="if a &lt; b:\n\n    new(&quot;&lt;b&gt;&quot;)"' in html
    assert "<b>" not in html


def test_on_the_site_every_caption_leads_to_its_line(site):
    for page in DOCS.rglob("*.md"):
        built = site / page.relative_to(DOCS).with_suffix(".html")
        captions = re.findall(r'<p class="place">(.*)', built.read_text("utf-8"))
        assert len(captions) == len(instructions(page.read_text("utf-8")))
        for file, line in re.findall(r'href="([^"#]+)#(L\d+)"', "".join(captions)):
            assert f'id="{line}"' in (built.parent / file).read_text("utf-8")
