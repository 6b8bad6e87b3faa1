"""Two folders of long files, in which only one line each matters."""

from course.demo import Demo, Outcome, Run

SOURCES = {"importers": ["bank", "card", "wallet"], "reports": ["monthly", "trip", "yearly"]}


def module(name: str) -> str:
    columns = [f'    "{name}_column_{number}": {{"width": {8 + number % 9}}},\n' for number in range(120)]
    return (
        f'DEFAULT_CURRENCY = "{"USD" if name == "card" else "EUR"}"\n\nCOLUMNS = {{\n{"".join(columns)}}}\n'
    )


def check(outcome: Outcome) -> dict[str, bool]:
    last = outcome.exchanges[-1].raw if outcome.exchanges else b""
    return {
        "The answer covers both folders": all(name in outcome.answer for name in ("card.py", "trip.py")),
        f"The files stayed out of the main conversation ({len(last) // 1000} kB)": b"_column_60" not in last,
    }


DEMO = Demo(
    (Run("Explore importers/ and reports/ for DEFAULT_CURRENCY."),),
    check,
    files={f"{folder}/{name}.py": module(name) for folder, names in SOURCES.items() for name in names},
)
