"""A question that only the file can answer."""

from course.demo import Demo, Outcome, Run


def check(outcome: Outcome) -> dict[str, bool]:
    return {"The answer says what only README.md could have told it": "bills" in outcome.answer.lower()}


DEMO = Demo((Run("What does README.md say?"),), check)
