import asyncio
import io
import signal
import sys

import pytest

from minicoder.console import agreed, say
from minicoder.events import TextDelta, ThinkingDelta, ToolFinished, ToolStarted
from minicoder.full.terminal.printer import Printer
from minicoder.question import Answer, Question, on_console
from minicoder.tool import Result
from tests.support import call


def test_control_codes_are_shown_not_obeyed(capsys):
    say("a\x1b[?1049h\rb\u202e")
    assert capsys.readouterr().out == "a\\x1b[?1049h\\rb\\u202e\n"


def test_a_legacy_code_page_does_not_crash(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "cp1252", newline="\n"))
    say("é█")
    assert raw.getvalue() == b"\xe9?\n"


@pytest.mark.parametrize(("typed", "allowed"), [("y\n", True), ("Yes\n", True), ("n\n", False), ("", False)])
def test_a_write_waits_for_a_yes(monkeypatch, capsys, typed, allowed):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    assert agreed(call("Write", file_path="f", content="new")) == allowed
    assert '"content": "new"' in capsys.readouterr().out


def test_a_result_says_whose_it_is_if_other_lines_came_between(capsys):
    printer = Printer()
    edit, read = call("Edit"), call("Read")
    printer.show(ToolStarted(edit, "Edit(a)"))
    printer.show(ToolStarted(read, "Read(b)"))
    printer.show(ToolFinished(read, Result.error("no such file")))
    printer.show(ToolFinished(edit, Result("done", diff="-old\n+new")))
    lines = capsys.readouterr().out.splitlines()
    assert lines[2:] == ["  | Error: no such file", "  Edit(a) gave", "  | -old", "  | +new"]


async def test_ctrl_c_at_a_question_cancels_the_run(monkeypatch):
    monkeypatch.setattr("minicoder.console.ask", lambda _: signal.raise_signal(signal.SIGINT))
    usual = signal.getsignal(signal.SIGINT)
    with pytest.raises(asyncio.CancelledError):
        await on_console(Question("Run?", "ls", ("Yes", "No")))
    assert signal.getsignal(signal.SIGINT) == usual


@pytest.mark.parametrize("thinking", [True, False])
def test_reasoning_is_shown_only_on_request(capsys, thinking):
    printer = Printer(thinking=thinking)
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
