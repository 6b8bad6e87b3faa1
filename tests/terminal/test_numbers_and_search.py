"""Line numbers in diffs, the picker and the start line, without a terminal."""

import io
import tomllib
from pathlib import Path

import pytest
from rich.cells import cell_len
from rich.console import Console

from minicoder.events import ToolFinished
from minicoder.full.terminal.diff_rows import diff_rows
from minicoder.full.terminal.greeting import start_line
from minicoder.full.terminal.menu import Menu
from minicoder.full.terminal.picker import Picker
from minicoder.full.terminal.view import View
from minicoder.full.tools.diffs import diff
from minicoder.question import Answer, Question
from minicoder.tool import Call, Result


def console(width=40):
    return Console(file=io.StringIO(), width=width, color_system=None, legacy_windows=False)


def rows(text, width=40):
    return [row.plain for row in diff_rows(text.split("\n"), width)]


def test_each_number_is_that_of_the_line_in_its_file():
    old = [f"line{n}" for n in range(1, 120)]
    new = ["top", *old[:8], *old[10:99], "@@_-1_+1_@@", *old[100:]]
    shown = rows(diff("\n".join(old).encode(), "\n".join(new).encode()))
    numbered = [row.split() for row in shown if "…" not in row]
    assert len(numbered) == len(shown) - 2 == 15
    for number, *sign, words in numbered:
        assert (old if sign == ["-"] else new)[int(number) - 1] == words


def test_an_extract_gets_no_numbers():
    assert rows("(once in a large file)\n@@ -1 +1 @@\n-a\n+b")[2:] == ["   - a", "   + b"]


def test_an_approval_shows_all_of_a_long_line_clear_of_the_numbers():
    view = View(console())
    view.pose(Question("?", "@@ -0,0 +1 @@\n+" + "漢 x" * 900 + "\x1b", (), diff=True))
    shown = view.take().splitlines()[2:]
    assert "".join(row[6:] for row in shown) == "漢 x" * 900 + "\\x1b"
    assert max(map(cell_len, shown)) <= 40


def test_a_command_that_looks_like_a_diff_is_shown_as_it_is():
    view, command = View(console()), "@@ -1 +1 @@\n rm -r src"
    view.pose(Question("?", command, ()))
    assert command in view.take()


def test_a_result_is_numbered_folded_or_not():
    view = View(console())
    view.show(ToolFinished(Call("1", "Write", {}), Result("Saved", diff=diff(b"", b"a\n" * 100))))
    assert view.take().endswith("  79 + a\n  … 21 more lines (Ctrl+O)\n")
    assert view.unfold() and view.take().endswith("  100 + a\n")


async def test_the_picker_searches_previews_and_fits_a_narrow_window():
    texts = {f"task {n}": f"> first\nanswer {n}" for n in range(500)}
    texts["\x1b[2J" + "漢" * 50] = "> " + "word " * 99 + "Re\u0301sume\u0301\x07\nthe end"
    picker = Picker(Question("?", "", (), searchable=texts), console())
    assert picker.rows("")[0] == (True, "task 0") and picker.preview() == ["> first", "answer 0"]
    picker.move(-1)
    shown = [label for _, label in picker.rows("")] + picker.preview()
    assert picker.hint().startswith("501 of 501") and shown[-1] == "the end"
    assert max(map(cell_len, shown)) <= 38 and "\x1b" not in "".join(shown)
    assert len(picker.rows("RÉSUMÉ")) == 1 and "Résumé\\x07" in "".join(picker.preview())
    picker.answer("no such words")
    assert not picker.reply.done()
    picker.move(1, "answer 49")
    picker.answer("answer 49")
    assert picker.reply.result() == Answer(("task 149",))


@pytest.mark.parametrize("typed", ["", "y", "ok", "sure", "fix the tests", "1 more thing", "11"])
async def test_only_an_option_answers_a_question_of_trust(typed):
    menu = Menu(Question("?", "", ("Yes", "No"), options_only=True))
    menu.answer(typed)
    assert not menu.reply.done()
    menu.answer("1")
    assert menu.reply.result() == Answer(("Yes",))


def test_the_start_line_has_the_packages_version_and_an_odd_folder_on_one_line(home):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    folder = Path("~", "a\\nb\\x1b")
    assert start_line(home / "a\nb\x1b") == f"Minicoder {project['version']} in {folder}"
