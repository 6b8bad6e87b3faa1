"""The same bug, but now the work counts only if it follows the project's AGENTS.md."""

from course.demo import Demo, Outcome, Run


def check(outcome: Outcome) -> dict[str, bool]:
    return {
        "The tests pass, and were not changed": outcome.tests_pass(),
        "CHANGELOG.md has a new line, as AGENTS.md asks": not outcome.unchanged("CHANGELOG.md"),
    }


DEMO = Demo((Run("Fix the failing tests."),), check)
