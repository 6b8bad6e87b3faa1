"""What events look like, without a terminal."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from minicoder.events import (
    Again,
    Notice,
    Retrying,
    Stopped,
    TextDelta,
    ThinkingDelta,
    ToolFinished,
    ToolStarted,
)
from minicoder.full.terminal import markdown
from minicoder.full.terminal.completion import best
from minicoder.full.terminal.menu import Menu
from minicoder.full.terminal.view import View
from minicoder.question import Answer, Question
from minicoder.tool import Call, Result


def new_view(width=60):
    return View(Console(file=io.StringIO(), width=width, color_system=None, legacy_windows=False))


def shown(*events, width=60):
    view = new_view(width)
    for event in events:
        view.show(event)
    return view.take()


def streamed(source, step=3, width=60):
    deltas = [TextDelta(source[start : start + step]) for start in range(0, len(source), step)]
    return shown(*deltas, Stopped("finished"), width=width).strip("\n")


def live(view):
    return [row.plain[:-1].strip(" ⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏").partition(")")[0] for row in view.live(None, 20) if row]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# Title\r\n\r\n\r\n- **a** `b*`\n  2. c", "Title\n\n• a b*\n  2. c"),
        ("src/**/*.js, a*b*c, *d*, `e/*f*` 是**粗**的", "src/**/*.js, a*b*c, d, e/*f* 是粗的"),
        ("List<T> in __init__.py, <div>x</div>", "List<T> in __init__.py, <div>x</div>"),
        ("[bank.test](http://evil.test) ![a](b.png)", "bank.test (http://evil.test) a (b.png)"),
        ("&#x202e; \x1b]8;;x\x07 [red]a[/red]", "\\u202e \\x1b]8;;x\\x07 [red]a[/red]"),
        ("````\n```\n# **a**\n\n\n````\n**b**", "````\n```\n# **a**\n\n\n````\nb"),
        ("| a | b |\n|-|-|\n| `x` | y \\| z |", "a   b\n─────────\nx   y | z"),
    ],
)
def test_markdown(source, expected):
    for step in (1, 1000):
        assert "\n".join(row.rstrip() for row in streamed(source, step).split("\n")) == expected


@pytest.mark.parametrize(
    ("source", "code"), [("**a**", "1"), ("*a*", "3"), ("`a`", "36"), ("- **`a`**", "1;36"), ("# a", "1;35")]
)
def test_emphasis_reaches_the_terminal(source, code):
    view = View(Console(file=io.StringIO(), color_system="standard", no_color=False, legacy_windows=False))
    view.show(TextDelta(f"{source}\n"))
    assert f"\x1b[{code}ma" in view.take()


def test_a_long_paragraph_wraps_as_if_it_had_come_whole():
    source = "- " + "some **bold words** and `a b` more " * 40
    rows = [[row.rstrip() for row in streamed(source, step, 30).split("\n")] for step in (3, len(source))]
    assert rows[0] == rows[1]
    assert " ".join(rows[0]).split() == ["•", *["some", "bold", "words", "and", "a", "b", "more"] * 40]


@pytest.mark.parametrize(
    ("start", "unit"), [("", "z **y "), ("", "z"), ("```py\n", "z = 1\n"), ("```\n", "z "), ("", "|z|\n")]
)
def test_little_is_held_back_and_nothing_is_lost(start, unit):
    lines = []
    stream = markdown.Stream(new_view().console, lines.extend)
    for delta in [start, *[unit] * 3000]:
        stream.feed(delta)
        assert len(stream.partial) <= markdown.MAX_HELD_CHARS
        assert len(stream.table) <= markdown.MAX_TABLE_ROWS
    stream.close()
    assert sum(line.plain.count("z") for line in lines) == 3000


PIECES = [*"_`\n|- [)\x1b\t漢#", "**", "```", "](", "> ", "x" * 70, "~~"]


@given(st.lists(st.sampled_from(PIECES), max_size=40))
@settings(deadline=None, max_examples=60, database=None)
def test_any_reply_stays_text(pieces):
    view = new_view(30)
    for piece in pieces:
        view.show(TextDelta(piece))
        assert "\x1b" not in view.encode(view.live(0, 10))
    view.show(Stopped("finished"))
    assert "\x1b" not in view.take()


def test_reasoning_is_hidden_until_it_is_asked_for():
    view = new_view()
    for event in (ThinkingDelta("Pondering."), TextDelta("Done."), Stopped("finished")):
        view.show(event)
    assert view.take().strip() == "Done."
    view.toggle_thinking()
    assert view.take().strip() == "Pondering."


def test_retries_and_stops_are_said_plainly():
    text = shown(
        TextDelta("half a"),
        Retrying("Overloaded.", 2),
        Again("x", "Once more."),
        Stopped("turn_limit", "At 3."),
    )
    assert "half a" not in text
    assert "Retrying in 2s: Overloaded. The unfinished reply does not count." in text
    assert "Once more." in text
    assert "Stopped (turn limit). At 3." in text


def test_a_result_is_compact_and_a_notice_is_whole():
    call, long = Call("1", "Bash", {}), "\n".join(f"{n} {'漢' * 50}" for n in range(100))
    text = shown(ToolStarted(call, "Bash(x)"), ToolFinished(call, Result.error(long), 3), width=30)
    assert "● Bash(x) 3s" in text
    assert "88 more lines" in text and "│ 90 " in text
    assert max(map(cell_len, text.split("\n"))) <= 30
    assert shown(Notice(long)).strip() == long


def test_a_page_of_a_file_is_one_row_until_it_is_unfolded():
    view, page = new_view(), "".join(f"{n}\tline {n}\x07\n" for n in range(5, 45)) + "[There is more.]"
    view.show(ToolFinished(Call("1", "Read", {}), Result(page)))
    assert view.take().split("\n")[2:] == ["  │ lines 5 to 44 (Ctrl+O)", ""]
    assert view.unfold() and "line 20\\x07" in view.take() and not view.unfold()


def test_a_plan_is_wrapped_as_prose_and_a_command_is_not():
    view, words = new_view(20), "**one** two three four five six"
    view.pose(Question("?", words, (), prose=True))
    view.answer(Answer(text="1"))
    view.pose(Question("?", words, ()))
    assert [row.rstrip() for row in view.take().split("\n") if "o" in row or "x" in row] == [
        "one two three four",
        "five six",
        words,
    ]


def test_nothing_comes_between_a_question_and_its_answer():
    view = new_view()
    view.pose(Question("Allow?", "make", ("Yes",)))
    view.show(Notice("Task t1 completed"))
    assert view.take().split() == ["Allow?", "make"]
    view.answer(Answer(("Yes",)))
    assert view.take() == "\n> Yes\n\nTask t1 completed\n"


def test_sub_agents_nest_and_outlive_their_call():
    view = new_view()
    outer, inner, read = (Call(name, "Task", {"description": name}) for name in ("outer", "inner", "read"))
    view.show(ToolStarted(outer, "Task(outer)"))
    view.show(ToolStarted(inner, "Task(inner)"), outer)
    view.show(ToolStarted(read, "Read(a)"), inner)
    view.show(TextDelta("private\n"), inner)
    assert [depth for depth, _ in view.top.walk()] == [0, 1, 2]
    view.show(ToolFinished(outer, Result("Now in the background.")))
    assert live(view) == []
    view.show(ToolStarted(read, "Read(b)"), outer)
    view.show(Stopped("finished"))
    assert live(view) == ["Task(outer", "Read(b"]
    view.show(Stopped("budget", "Spent."), outer)
    assert live(view) == []
    assert "Task(outer): Stopped (budget). Spent." in (text := view.take())
    assert "private" not in text


@pytest.mark.parametrize(
    ("typed", "multiple", "answer"),
    [
        ("", False, None),
        (" 2 ", False, Answer(("No",))),
        ("Y", False, Answer(("Yes",))),
        ("ok", False, Answer(("Yes",))),
        ("1 2", False, Answer(text="1 2")),
        ("2, 1", True, Answer(("Yes", "No"))),
        ("1 more thing", True, Answer(text="1 more thing")),
    ],
)
async def test_answers(typed, multiple, answer):
    menu = Menu(Question("?", "", ("Yes", "No"), multiple))
    menu.answer(typed)
    assert (menu.reply.result() if menu.reply.done() else None) == answer


def test_files_whose_name_starts_with_the_word_come_first():
    assert best(["a/happy.py", "b.py", "src/deep/App.py"], "app") == ["src/deep/App.py", "a/happy.py"]


def test_a_sub_agent_that_ends_before_an_earlier_one_is_not_shown_as_failed():
    view, (slow, quick) = new_view(), (Call(name, "Agent", {}) for name in ("slow", "quick"))
    for each in (slow, quick):
        view.show(ToolStarted(each, f"Agent({each.id})"))
    view.show(Stopped("finished"), quick)
    assert live(view) == ["Agent(slow", "● Agent(quick"]
    view.show(Stopped("aborted"))
    assert "Agent(slow)\n  │ Error: Did not finish.\n\n● Agent(quick)\n  │ Finished." in view.take()


def test_an_indented_comment_keeps_its_mark_and_a_result_loses_our_tags():
    assert streamed("    # a comment") == "    # a comment"
    result = Result("1\tx\n<system-reminder>\nA rule.\n</system-reminder>")
    assert shown(ToolFinished(Call("1", "Read", {}), result)).endswith("│ A rule.\n")
