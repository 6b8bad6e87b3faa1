"""The kept runs as tables. Each folder in runs/ is as `run.py eval` wrote it, less its traces."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.figures import Row
from benchmarks.results import table
from course.evals.results import Result, load_results
from course.evals.scores import score, scored
from course.evals.summary import interval

RUNS = Path(__file__).with_name("runs")
LEVELS = ("trivial", "easy", "medium", "hard")


def results_of(run: str) -> list[Result]:
    return scored(load_results(RUNS / run))


def passed(results: list[Result]) -> str:
    if not results:
        return "not run"
    passes = [result for result in results if result.status == "passed"]
    return f"{len(passes)} of {len(results)}"


def totals(heading: str, runs: Mapping[str, str]) -> str:
    """`runs` has a label for each folder."""
    rows: list[Row] = []
    for run, label in runs.items():
        results = results_of(run)
        rows.append({heading: label, "Passed": passed(results), "95% interval": interval(score(results))})
    return table(rows)


def by_level(runs: Mapping[str, str]) -> str:
    rows: list[Row] = []
    for run, label in runs.items():
        results = results_of(run)
        row: Row = {"Agent": label}
        for level in LEVELS:
            row[level.capitalize()] = passed([result for result in results if result.level == level])
        rows.append(row | {"All": passed(results), "95% interval": interval(score(results))})
    return table(rows)
