"""A bad day: an overloaded server, a dropped connection, a reply cut short, and then Ctrl+C."""

from course.demo import Demo, Outcome, Run

BAD_DAY = Run("Fix the failing tests.", faults=("529", "cut", None, "limit"), interrupt="Bash:2")
NEXT_DAY = Run("Carry on.", options=(("--continue",),))


def check(outcome: Outcome) -> dict[str, bool]:
    last = str(outcome.exchanges[-1].request) if outcome.exchanges else ""
    return {
        "The second run knew what the first had been asked": str(BAD_DAY.prompt) in last
        and "Carry on" in last,
        "The server refused no request as malformed": all(each.status != 400 for each in outcome.exchanges),
        "The tests pass, and were not changed": outcome.tests_pass(),
    }


DEMO = Demo((BAD_DAY, NEXT_DAY), check)
