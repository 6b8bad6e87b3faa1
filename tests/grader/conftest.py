import sys

import pytest

from course.grader import process
from course.grader.exam import Candidate
from course.grader.grading import grade_stage
from tests.grader.forked import Forked


@pytest.fixture
def failures(monkeypatch):
    """Grades a Python script on one stage. Gives what was seen in each check that failed, by its name."""
    if sys.platform == "linux":
        monkeypatch.setattr(process, "spawn", Forked)

    def grade(script, stage):
        command = [sys.executable, str(script)]
        if '"--yes"' in script.read_text("utf-8"):
            command.append("--yes")
        result = grade_stage(Candidate(command, 60), stage, seed=stage)
        failed = {each.check.name: each.seen for each in result.verdicts if each.status == "failed"}
        assert result.passed == (not failed)
        return failed

    return grade
