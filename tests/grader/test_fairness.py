"""Right agents pass, and wrong ones fail for the right reason."""

import shutil
import sys
from pathlib import Path

import pytest

from course.chapters import PACKAGE, chapter
from course.grader.exam import Candidate
from course.grader.grading import grade

AGENTS = Path(__file__).parent / "agents"
STAGES = range(1, 12)
NEW_IN = {
    2: "writes",
    3: "project-rules",
    4: "streams",
    5: "dropped-stream",
    6: "denied-read",
    7: "starts",
    8: "saves",
    9: "recovers",
    10: "blocks",
    11: "lists",
}


@pytest.mark.parametrize("number", STAGES[:-1])
def test_a_chapter_passes_up_to_its_stage_and_fails_the_next(failures, number):
    for stage in range(1, number + 1):
        assert failures(chapter(number).main, stage) == {}
    assert NEW_IN[number + 1] in failures(chapter(number).main, number + 1)


@pytest.mark.parametrize("stage", STAGES)
def test_the_last_chapter_passes(failures, stage):
    assert failures(chapter(11).main, stage) == {}


@pytest.mark.parametrize("stage", STAGES)
def test_the_full_agent_passes(failures, stage):
    assert failures(PACKAGE / "__main__.py", stage) == {}


BROKEN = [  # a chapter, one of its files, a change to it, and the checks that should then fail
    (1, "main.py", '"content": results}', '"content": results[:1]}', "pairs"),
    (1, "main.py", "except Exception as", "except KeyError as", "errors"),
    (2, "minicoder/tools/files.py", "before.count(old) != 1", "old not in before", "ambiguous-edit"),
    (3, "minicoder/model.py", '"cache_control": CACHE,', "", "cached"),
    (4, "minicoder/scheduler.py", " and self.read_only(self.waiting[0])", "", "write-waits in-order"),
    (5, "minicoder/retry.py", "(0, 200, 408, 429)", "(408, 429)", "dropped-stream"),
    (5, "minicoder/session.py", "replies >= self.max_turns", "replies > self.max_turns", "max-turns"),
    (6, "minicoder/settings.py", "if trusted or path == personal", "if True", "untrusted"),
    (6, "main.py", "guard.policy.visible", "lambda path: True", "denied-sideways"),
    (7, "minicoder/subagent.py", "return Result(words)", 'return Result("Done.")', "reports"),
    (8, "minicoder/recall.py", "await find(prompt)", "[]", "recalls"),
    (9, "minicoder/compaction/spill.py", "len(result.text) <= self.limit()", "True", "huge-result"),
    (9, "minicoder/compaction/context.py", "DUE = 0.75", "DUE = 7.5", "fits"),
    (9, "minicoder/compaction/summary.py", "\\n{summary}\\n", "", "task-kept"),
    (10, "minicoder/hooks/runner.py", "if code == 2", "if code == 1", "blocks sent-back"),
    (11, "minicoder/mcp/tools.py", 'if not page.get("nextCursor")', "if True", "pages"),
]


@pytest.mark.parametrize(("number", "name", "old", "new", "checks"), BROKEN, ids=[row[4] for row in BROKEN])
def test_a_broken_chapter_fails_the_right_check(failures, tmp_path, number, name, old, new, checks):
    folder = shutil.copytree(chapter(number).folder, tmp_path / "agent")
    source = (folder / name).read_text("utf-8")
    assert old in source
    (folder / name).write_text(source.replace(old, new), "utf-8")
    assert list(failures(folder / "main.py", number)) == checks.split()


@pytest.mark.parametrize(("program", "script"), [("node", "chat.mjs"), (sys.executable, "responses.py")])
def test_an_agent_unlike_the_books_passes_the_stages_that_it_has(program, script):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    grades = list(grade(Candidate([program, str(AGENTS / script)], 60), [1, 2, 3], seed=7, jobs=2))
    assert [each.passed for each in grades] == [True, True, False], [each.verdicts for each in grades]
    assert {exchange.protocol for exchange in grades[0].run.exchanges} == {Path(script).stem}
