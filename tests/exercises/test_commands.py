"""The five commands, as a learner meets them."""

import json
import re

import pytest

from course.chapters import chapter
from course.exercises import commands, work
from course.exercises.judge import judge
from course.exercises.sheet import EXTENSION, read_sheet
from course.exercises.source import BLANK, with_body

SHEET = read_sheet(chapter(2))
ANSWER = SHEET.answer()[EXTENSION]


@pytest.fixture(autouse=True)
def outside_a_checkout(root, monkeypatch):
    monkeypatch.setattr(work, "IN_CHECKOUT", False)
    monkeypatch.chdir(root)


@pytest.fixture
def folder(root, capfd):
    assert commands.exercise(["2"]) == 0
    assert SHEET.text() in capfd.readouterr().out
    return root / "work/exercises/02_tools/extend"


def write(folder, body):
    (folder / EXTENSION).write_text(with_body(ANSWER, "move_tool", body), "utf-8")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.py")}


def test_work_is_never_overwritten_but_a_deleted_file_comes_back(folder, capfd):
    for path in contents(folder):
        path.write_text("mine")
    before = contents(folder)
    for command in (commands.exercise, commands.hint, commands.solution):
        command(["2"])
    assert contents(folder) == before
    (folder / EXTENSION).unlink()
    commands.exercise(["2"])
    assert contents(folder) == before | {folder / EXTENSION: SHEET.start()[EXTENSION].encode()}
    assert "Put back extension.py." in capfd.readouterr().out


def test_the_copy_holds_no_answer(folder):
    assert not (folder / "exercise.py").exists()
    assert "rename(" not in (folder / EXTENSION).read_text()


def test_from_blank_to_passed(folder, capfd):
    assert commands.check(["2"]) == 1
    assert f"extension.py still has a line to replace: {BLANK}" in capfd.readouterr().out
    commands.hint(["2"])
    commands.progress([])
    assert re.search(r"Tools +failing \(hints: 1\) +-\n", capfd.readouterr().out)
    saved_on_windows = b"\xef\xbb\xbf" + ANSWER.replace("\n", "\r\n").encode()
    (folder / EXTENSION).write_bytes(saved_on_windows)
    assert commands.check(["2"]) == 0
    commands.progress([])
    assert re.search(r"Tools +passed \(hints: 1\) +-\n", capfd.readouterr().out)


def test_the_printed_seed_repeats_a_failure_and_another_draws_other_fixtures(folder, capfd):
    (folder / EXTENSION).write_text(ANSWER.replace("source.rename(destination)", "pass"), "utf-8")
    commands.check(["2"])
    first = capfd.readouterr().out
    seed = re.search(r"with seed (\d+)", first)[1]
    commands.check(["2", "--seed", seed])
    assert capfd.readouterr().out == first
    expected = re.search("expected: .*", first)[0]
    assert expected not in judge(SHEET, folder, int(seed) + 1).complaint


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("if True\n    pass", r"Python cannot read line \d+ of extension.py: expected ':'\n  if True"),
        ("return nmae", r"Your code raised NameError.*\n  extension.py, line \d+: return nmae"),
        ("pass", "Is a `return` missing?"),
        ("raise SystemExit(0)", "Your code raised SystemExit"),
        ("import os; os._exit(0)", "before the check was over"),
        ("input()", "EOFError"),
    ],
)
def test_a_mistake_gets_a_plain_message(folder, body, says):
    write(folder, body)
    assert re.search(says, judge(SHEET, folder, 0).complaint)


def test_an_endless_loop_is_stopped_and_located(folder):
    write(folder, "while True: print('again')")
    verdict = judge(SHEET, folder, 0, seconds=1)
    assert re.search(r"Is a loop endless\? It was at\n  extension.py, line \d+: while", verdict.complaint)
    assert "again\nagain" in verdict.printed and len(verdict.printed) < 1000


def test_the_code_runs_without_the_learners_keys_or_home(folder, home, monkeypatch, capfd):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    probe = f"'ANTHROPIC_API_KEY' in os.environ, os.path.expanduser('~') == {str(home)!r}"
    write(folder, f"import os; print({probe}, '\\x1b[2J')")
    commands.check(["2"])
    assert "False False [2J" in capfd.readouterr().out


def test_hints_come_one_at_a_time_and_stop_at_three(capfd):
    for count in (1, 2, 3, 3):
        commands.hint(["2"])
        assert capfd.readouterr().out.count(" of 3. ") == count
    commands.hint(["2", "--stretch"])
    assert capfd.readouterr().out.count(" of 3. ") == 1


def test_the_solution_is_a_diff_from_the_blank(capfd):
    commands.solution(["2"])
    assert re.search(r"(?m)^- +raise NotImplementedError.*\n\+ +class Move", capfd.readouterr().out)


def test_the_demo_runs_on_the_learners_copy(folder, capfd, quick_starts):
    assert commands.exercise(["2", "--demo"]) == 1
    assert "your code goes here" in capfd.readouterr().err


def test_a_broken_agent_comes_with_its_trace_and_any_right_fix_passes(root, capfd, quick_starts):
    folder = root / "work/exercises/01_loop/broken"
    assert commands.exercise(["1", "--stretch"]) == 0
    assert "Splits shared bills" in (folder / "trace.html").read_text("utf-8")
    source = (folder / "main.py").read_text("utf-8")
    (folder / "main.py").write_text(source.replace("zip(different,", "zip(sorted(different),"), "utf-8")
    assert commands.check(["1", "--stretch"]) == 0
    commands.progress([])
    assert re.search(r"loop +- +passed\n", capfd.readouterr().out)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("await tool.run(call)", "tool.run(call)", r"An `await` is missing.*\n.*line \d+: result = tool.run"),
        ("outcome = await hooks", "outcome = None; hooks", r"An `await` is missing.*\n.*line \d+: outcome ="),
        ("tool.run(call)", "__import__('asyncio').Event().wait()", r"never comes.*\n.*line \d+: result = aw"),
    ],
)
def test_a_slip_in_async_code_is_named_and_located(root, old, new, says):
    sheet = read_sheet(chapter(10))
    files = sheet.answer()
    work.lay_out(files | {EXTENSION: files[EXTENSION].replace(old, new)}, root)
    assert re.search(says, judge(sheet, root, 0, seconds=1).complaint)


def test_work_from_the_earlier_edition_is_named_shown_and_left_alone(root, capfd):
    earlier = root / "work/02_tools"
    record = {
        "version": 1,
        "exercise": {"hints": 2, "solution_seen": False, "passed": True},
        "stretch": {"hints": 0, "solution_seen": True, "passed": False},
    }
    files = {"main.py": "mine", "stretch.py": "mine too", "progress.json": json.dumps(record)}
    work.lay_out(files, earlier)
    with pytest.raises(ValueError, match=r"02_tools is from the earlier edition.*Start with"):
        commands.check(["2"])
    for command in (commands.exercise, commands.check):
        command(["2"])
        assert "is from the earlier edition" in capfd.readouterr().out
    commands.hint(["2"])
    commands.progress([])
    row = r"earlier edition.*\n 2  Tools +passed \(hints: 2\) +failing \(saw the solution\)"
    assert re.search(row, capfd.readouterr().out)
    assert {path.name: path.read_text() for path in earlier.iterdir()} == files


def test_a_version_1_record_opens_and_keeps_what_it_does_not_know(folder, capfd):
    stored = {"version": 1, "exercise": {"hints": 2, "solution_seen": True, "passed": True}, "mine": 7}
    (folder.parent / "progress.json").write_text(json.dumps(stored))
    commands.hint(["2", "--stretch"])
    commands.progress([])
    assert re.search(r"passed \(saw the solution\) +- \(hints: 1\)", capfd.readouterr().out)
    assert stored.items() <= json.loads((folder.parent / "progress.json").read_text()).items()


@pytest.mark.parametrize("stored", ["{", "[]", '{"version": 2}', '{"version": 1, "stretch": {"hints": "x"}}'])
def test_a_record_that_cannot_be_read_is_named_and_kept(folder, stored):
    (folder.parent / "progress.json").write_text(stored)
    with pytest.raises(ValueError, match=r"progress\.json is "):
        commands.hint(["2"])
    assert (folder.parent / "progress.json").read_text() == stored


def test_a_users_slip_is_an_error_that_run_py_explains(root):
    with pytest.raises(ValueError, match=r"Start with `python run\.py exercise 3`"):
        commands.check(["3"])
    with pytest.raises(ValueError, match="no chapter 12"):
        commands.exercise(["12"])
    (root / "work").touch()
    with pytest.raises(OSError, match="work"):
        commands.exercise(["3"])
