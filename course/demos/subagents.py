"""Two folders of long files, in which only one line each matters."""

from course.demo import Demo, Outcome, Run

SOURCES = {"importers": ["bank", "card", "wallet"], "reports": ["monthly", "trip", "yearly"]}
PROMPT = "Explore importers/ and reports/ for DEFAULT_CURRENCY."
FILLER = "_column_60"  # in the middle of every file


def module(name: str) -> str:
    columns = [f'    "{name}_column_{number}": {{"width": {8 + number % 9}}},\n' for number in range(120)]
    return (
        f'DEFAULT_CURRENCY = "{"USD" if name == "card" else "EUR"}"\n\nCOLUMNS = {{\n{"".join(columns)}}}\n'
    )


def check(outcome: Outcome) -> dict[str, bool]:
    main = [each.raw for each in outcome.exchanges if PROMPT.encode() in each.raw]
    kilobytes = max(map(len, main), default=0) // 1000
    only_children_read = outcome.sent(FILLER) and not any(FILLER.encode() in request for request in main)
    return {
        "The answer covers both folders": all(name in outcome.answer for name in ("card.py", "trip.py")),
        f"The files stayed out of the main conversation ({kilobytes} kB)": only_children_read,
    }


DEMO = Demo(
    (Run(PROMPT),),
    check,
    files={f"{folder}/{name}.py": module(name) for folder, names in SOURCES.items() for name in names},
)
