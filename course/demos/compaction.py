"""Logs that add up to more than the model's window, with a finding in the first and in the last."""

from course.demo import Demo, Outcome, Run

DAYS, WINDOW = 24, 6_000
ERRORS = {1: "ledger is locked", 11: "unknown payer", DAYS: "amount has no cents"}
PROMPT = "Go through logs/ one file at a time and report every line with ERROR."


def log(day: int) -> str:
    lines = [
        f"09:{minute:02} INFO added expense {day * 100 + minute} to the ledger\n" for minute in range(30)
    ]
    return "".join(lines) + (f"09:30 ERROR {ERRORS[day]}\n" if day in ERRORS else "")


def check(outcome: Outcome) -> dict[str, bool]:
    read_all = all(outcome.sent(f"expense {day * 100 + 15} to") for day in range(1, DAYS + 1))
    too_long = any(each.status in (400, 413) for each in outcome.exchanges)
    return {
        "The answer has all three errors": all(error in outcome.answer for error in ERRORS.values()),
        "No request was too long for the window, though every log was read": read_all and not too_long,
    }


DEMO = Demo(
    (Run(PROMPT, options=(("--context-window", str(WINDOW)),)),),
    check,
    files={f"logs/day-{day:02}.log": log(day) for day in range(1, DAYS + 1)},
    window=WINDOW,
)
