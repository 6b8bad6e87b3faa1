import sys

import pytest

from course.chapters import PACKAGE
from course.grader import exam
from course.grader.exam import Candidate
from course.grader.grading import grade_stage
from course.stage import environment


@pytest.fixture
def failures(quick_starts, monkeypatch):
    """Grades a Python script on one stage. Gives what was seen in each check that failed, by its name."""

    def with_the_full_agent_installed(*arguments):
        return environment(*arguments) | {"PYTHONPATH": str(PACKAGE.parent)}

    def grade(script, stage):
        command = [sys.executable, str(script)]
        if script.parent == PACKAGE:
            command = [sys.executable, "-m", "minicoder"]
            monkeypatch.setattr(exam, "environment", with_the_full_agent_installed)
        if '"--yes"' in script.read_text("utf-8"):
            command.append("--yes")
        result = grade_stage(Candidate(command, 60), stage, seed=stage)
        failed = {each.check.name: each.seen for each in result.verdicts if each.status == "failed"}
        assert result.passed == (not failed)
        return failed

    return grade
