"""The same bug, but now the work counts only if it follows the project's AGENTS.md."""

from course.demo import SAMPLE, Demo, Outcome, Run


def check(outcome: Outcome) -> dict[str, bool]:
    before = set((SAMPLE / "CHANGELOG.md").read_text("utf-8").splitlines())
    after = set(outcome.text("CHANGELOG.md").splitlines())
    told_at_once = any(b"add a line to CHANGELOG.md" in first.raw for first in outcome.exchanges[:1])
    return {
        "The tests pass, and were not changed": outcome.tests_pass(),
        "CHANGELOG.md has a new line, as AGENTS.md asks": told_at_once and after > before,
    }


DEMO = Demo((Run("Fix the failing tests."),), check)
