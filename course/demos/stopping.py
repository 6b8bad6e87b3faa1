"""A bad day: an overloaded server, a dropped connection, a reply cut short, and then Ctrl+C."""

from course.demo import Demo, Outcome, Run

BAD_DAY = Run("Fix the failing tests.", faults=("529", "cut", None, "limit"), interrupt="Bash:2")
NEXT_DAY = Run("Carry on.", options=(("--continue",),))
CUT = ("cut_reply", "raised_limit")  # the ways to go on after a reply that was cut short


def check(outcome: Outcome) -> dict[str, bool]:
    first_run = [each for each in outcome.exchanges if b"Carry on." not in each.raw]
    second_run = [each for each in outcome.exchanges if b"Carry on." in each.raw]
    went_on = bool(first_run) and not first_run[-1].error and first_run[-1].stop_reason == "tool_use"
    aborted = any(note["reason"] == "aborted" for note in outcome.noted("stopped"))
    asked_for_rest = any(note["reason"] in CUT for note in outcome.noted("again"))
    knew = any(b"Fix the failing tests." in each.raw for each in second_run[:1])
    refused = any(each.status == 400 for each in outcome.exchanges)
    return {
        "The first run outlasted every fault, until Ctrl+C": went_on and asked_for_rest and aborted,
        "The second run knew what the first had been asked": knew,
        "The server refused no request as malformed": bool(second_run) and not refused,
        "The tests pass, and were not changed": outcome.tests_pass(),
    }


DEMO = Demo((BAD_DAY, NEXT_DAY), check)
