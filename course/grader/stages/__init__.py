"""One module for each chapter: its CHECKS, and an `examine` that puts an agent through them."""

from typing import Protocol

from course.grader.checks import Check
from course.grader.exam import Exam
from course.grader.stages import (
    compaction,
    hooks,
    loop,
    mcp,
    memory,
    permissions,
    prompt,
    stopping,
    streaming,
    subagents,
    tool_use,
)


class Stage(Protocol):
    CHECKS: list[Check]

    def examine(self, exam: Exam) -> None: ...


STAGES: list[Stage] = [
    loop,
    tool_use,
    prompt,
    streaming,
    stopping,
    permissions,
    subagents,
    memory,
    compaction,
    hooks,
    mcp,
]
