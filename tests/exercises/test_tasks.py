"""Every task starts out failing, has an answer that passes, and catches a typical slip at the right rule."""

import ast
import re
import shutil
import sys
from contextlib import chdir, contextmanager

import pytest

from course.chapters import chapter, chapters
from course.demo import SAMPLE
from course.exercises.scenes import play
from course.exercises.sheet import EXTENSION, read_sheet
from course.exercises.source import locate
from course.exercises.task import Broken, Dice, Edit, Scene
from course.exercises.trial import attempt, load_task
from course.exercises.work import lay_out
from mock_model.script import call

every_chapter = pytest.mark.parametrize("number", [each.number for each in chapters()])
both_kinds = pytest.mark.parametrize("kind", ["exercise", "stretch"])
OWN_MODULES = ("minicoder", "main", "exercise", "extension")

# A change to the book's answer, and the number of the rule that it breaks.
SLIPS = {
    (1, "exercise"): (EXTENSION, '"auto" if done < rounds else "none"', '"auto"', 2),
    (2, "exercise"): (EXTENSION, "in (source, destination)", "in (destination,)", 4),
    (3, "exercise"): (EXTENSION, "before, known = known, read()", "before = known = read()", 2),
    (4, "exercise"): (EXTENSION, "if held:", "if False:", 2),
    (5, "exercise"): (EXTENSION, "event.call.input, event.result", "event.call.input", 2),
    (6, "exercise"): (EXTENSION, r"([\w./-]+)", r"(\S+)", 3),
    (7, "exercise"): (EXTENSION, "await asyncio.gather(*tasks, return_exceptions=True)", "pass", 3),
    (8, "exercise"): (EXTENSION, " and allowed", "", 3),
    (9, "exercise"): (EXTENSION, ' if not result["is_error"]', "", 2),
    (10, "exercise"): (EXTENSION, '{outcome.block}")', '{outcome.block}", is_error=True)', 3),
    (11, "exercise"): (EXTENSION, "        else:\n", "        else:\n            del pins[tool.name]\n", 3),
    (1, "stretch"): ("main.py", "answer_all(calls)", "[answer(call) for call in calls]", 2),
    (2, "stretch"): ("main.py", 'if kind != "read":', "if True:", 2),
    (3, "stretch"): ("main.py", 'history.add("user", [reminder(pace(history))])', "pass", 2),
    (4, "stretch"): ("minicoder/scheduler.py", 'touched.kind == "run"', "True", 2),
    (5, "stretch"): ("minicoder/printer.py", " if seconds > 0", "", 2),
    (6, "stretch"): ("minicoder/permissions/guard.py", "if approved:\n", "if True:\n", 2),
    (7, "stretch"): ("minicoder/subagent.py", "[:100]", '.split("\\n")[0]', 1),
    (8, "stretch"): ("minicoder/notes.py", "old == new", "old[:40] == new[:40]", 1),
    (9, "stretch"): ("minicoder/compaction/summary.py", 'speaker != "Result"', "True", 2),
    (10, "stretch"): ("minicoder/hooks/points.py", "changed = False", "changed = True", 2),
    (11, "stretch"): ("main.py", "params), seconds)", "params), 0)", 1),
}

# What the recorded run shows, and a run of the mended agent does not.
SYMPTOMS = {
    1: lambda seen: "Changelog" in seen.results()[0],
    2: lambda seen: "After it: Unchanged" in seen.printed,
    3: lambda seen: seen.usage[-1]["cache_read_input_tokens"] < 1000,
    4: lambda seen: "gave: No matches" in seen.printed,
    5: lambda seen: seen.results()[1].count("taxi") == 2,
    6: lambda seen: "* Bash(mv" in seen.printed and seen.printed.count("[y/n]") == 1,
    7: lambda seen: "COLUMN_6" in seen.results()[0],
    8: lambda seen: "on port 8001" not in str(seen.requests[-1]["messages"]),
    9: lambda seen: "payer 24" not in seen.printed,
    10: lambda seen: seen.printed.count("[again: stop_hook]") == 1,
    11: lambda seen: "Live: Healthy" in seen.printed,
}


def take_own_modules():
    names = [name for name in sys.modules if name.split(".")[0] in OWN_MODULES]
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def loaded(sheet, files, folder):
    """In this process, which has loaded the SDK once and for all. test_commands.py tries the real judge."""
    lay_out(files, folder / "copy")
    modules, path = take_own_modules(), list(sys.path)
    try:
        yield load_task(sheet.chapter.folder, folder / "copy", sheet.kind)
    finally:
        take_own_modules()
        sys.modules.update(modules)
        sys.path[:] = path


def first_broken(task, folder):
    """The number of the rule, and its complaint."""
    for number, rule in enumerate(task.rules, 1):
        (folder / str(number)).mkdir()
        try:
            with chdir(folder / str(number)):
                attempt(rule, Dice(f"{folder.parent.name} {number}"))
        except (Broken, NotImplementedError) as error:
            return number, str(error)
    return None


@every_chapter
@both_kinds
def test_the_start_fails_the_first_rule(number, kind, root):
    sheet = read_sheet(chapter(number), kind)
    with loaded(sheet, sheet.start(), root) as task:
        rule, complaint = first_broken(task, root)
    assert rule == 1
    assert ("your code goes here" in complaint) == (kind == "exercise")
    assert "gave up" not in complaint


@every_chapter
@both_kinds
def test_the_books_answer_passes_in_an_agent_that_works(number, kind, root):
    sheet = read_sheet(chapter(number), kind)
    with loaded(sheet, sheet.answer(), root) as task, chdir(root):
        assert first_broken(task, root) is None
        if kind == "exercise":  # its rules try the function alone, not the agent that calls it
            replies = [call("Read", file_path="a.txt"), "Done."]
            seen = play(Scene(["Read a.txt."], files={"a.txt": "apple"}, replies=replies))
            assert "apple" in seen.results()[0] and "Done." in seen.printed


@every_chapter
@both_kinds
def test_a_slip_breaks_the_right_rule(number, kind, root):
    sheet = read_sheet(chapter(number), kind)
    *edit, rule = SLIPS[number, kind]
    with loaded(sheet, Edit(*edit).applied(sheet.answer()), root) as task:
        assert first_broken(task, root)[0] == rule


@every_chapter
@pytest.mark.parametrize("state", ["start", "answer"])
def test_the_scene_shows_the_symptom_until_it_is_mended(number, state, root):
    sheet = read_sheet(chapter(number), "stretch")
    with loaded(sheet, getattr(sheet, state)(), root) as task, chdir(shutil.copytree(SAMPLE, root / "tally")):
        if (number, state) == (10, "answer"):
            with pytest.raises(Broken, match="gave up"):  # the hook has the last word
                play(task.scene)
        else:
            assert SYMPTOMS[number](play(task.scene)) == (state == "start")


@every_chapter
def test_the_blank_holds_the_task_and_the_book_does_not_hold_the_answer(number):
    sheet = read_sheet(chapter(number))
    function = locate(sheet.start()[EXTENSION], sheet.task.function)
    assert sheet.text() in ast.get_docstring(function)
    assert len(function.body) == 2
    assert not re.search(r"from (course|mock_model)\b", sheet.start()[EXTENSION])  # it must run without them
    assert all(sheet.rules) and all(read_sheet(chapter(number), "stretch").rules)
    assert f"def {sheet.task.function}(" not in "".join(chapters()[-1].sources().values())


def test_an_edit_whose_place_is_gone_says_so():
    with pytest.raises(ValueError, match=r"'old' in the chapter's main\.py, which has it 0 times"):
        Edit("main.py", "old", "new").applied({"main.py": "rewritten"})
