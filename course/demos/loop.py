"""A question that only the file can answer."""

from course.demo import Demo, Outcome, Run


def check(outcome: Outcome) -> dict[str, bool]:
    was_read = outcome.called("README.md") and outcome.sent("Splits shared bills")
    was_used = "bills" in outcome.answer.lower()
    return {"The answer says what only README.md could have told it": was_read and was_used}


DEMO = Demo((Run("What does README.md say?"),), check)
