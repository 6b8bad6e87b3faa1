"""Several reads in one reply and then a write, at a pace slow enough to watch."""

from course.demo import Demo, Outcome, Run

PROMPT = (
    "Search for divmod, search for Counter, read README.md, "
    'and create TODO.md with "Check how odd cents are shared out."'
)


def check(outcome: Outcome) -> dict[str, bool]:
    ended = {block.get("id"): each.ended for each in outcome.exchanges for block in each.content}
    early = any(note["start"] < ended.get(note["id"], 0) for note in outcome.noted("tool"))
    searches = [note for note in outcome.noted("tool") if note["title"].startswith("Grep")]
    return {
        "The searches worked": bool(searches) and not any(note["failed"] for note in searches),
        "A tool started before the reply that called it had ended": early,
        "TODO.md was written": "odd cents" in outcome.text("TODO.md"),
    }


DEMO = Demo((Run(PROMPT),), check, pace=80)
