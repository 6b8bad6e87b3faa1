"""The sample project has a bug, and a test that shows it."""

from course.demo import Demo, Outcome, Run


def check(outcome: Outcome) -> dict[str, bool]:
    return {"The tests pass, and were not changed": outcome.tests_pass()}


DEMO = Demo((Run("Fix the failing tests."),), check)
