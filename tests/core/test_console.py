import io
import sys

import pytest

from minicoder.console import confirmed, say
from minicoder.events import TextDelta, ThinkingDelta
from minicoder.full.terminal.printer import Printer
from minicoder.full.tools.files import file_tools
from minicoder.question import Answer, Question, on_console
from tests.support import use


def test_control_codes_are_shown_not_obeyed(capsys):
    say("a\x1b[?1049h\rb\u202e")
    assert capsys.readouterr().out == "a\\x1b[?1049h\\rb\\u202e\n"


def test_a_legacy_code_page_does_not_crash(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "cp1252", newline="\n"))
    say("é█")
    assert raw.getvalue() == b"\xe9?\n"


@pytest.mark.parametrize(("typed", "written"), [("y\n", True), ("Yes\n", True), ("n\n", False), ("", False)])
async def test_a_write_waits_for_a_yes(root, monkeypatch, capsys, typed, written):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    await use([confirmed(tool) for tool in file_tools(root)], "Write", file_path="f", content="new")
    assert (root / "f").exists() == written and "+new" in capsys.readouterr().out


@pytest.mark.parametrize("thinking", [True, False])
def test_reasoning_is_shown_only_on_request(capsys, thinking):
    printer = Printer(thinking)
    printer.show(ThinkingDelta("hm"))
    printer.show(TextDelta("yes"))
    assert capsys.readouterr().out == "(thinking) hm\n" * thinking + "yes"


@pytest.mark.parametrize(
    ("typed", "answer"),
    [("2", Answer(("No",))), ("y", Answer(("Yes",))), ("use sed", Answer(text="use sed")), ("", Answer())],
)
async def test_a_question_takes_a_number_a_letter_or_words(monkeypatch, typed, answer):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    assert await on_console(Question("Run?", "ls", ("Yes", "No"))) == answer
