"""The statistics. The unit is the task: ten tries at one task are not ten pieces of evidence."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from course.evals.results import Result

Z = NormalDist().inv_cdf(0.975)  # for 95% intervals


@dataclass(frozen=True)
class Score:
    tasks: int
    tries: int
    passes: int
    rate: float
    low: float
    high: float


def wilson(rate: float, count: int) -> tuple[float, float]:
    """Unlike the rate plus or minus two standard errors, it stays sensible at 0, at 1 and for few tasks."""
    weight = Z**2 / count
    centre = (rate + weight / 2) / (1 + weight)
    reach = Z * math.sqrt(rate * (1 - rate) / count + weight / (4 * count)) / (1 + weight)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def scored(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.status != "unscored"]


def rates_by_task(results: Sequence[Result]) -> dict[str, float]:
    tries = defaultdict(list)
    for result in scored(results):
        tries[result.task].append(result.status == "passed")
    return {task: fmean(passes) for task, passes in tries.items()}


def score(results: Sequence[Result]) -> Score:
    """At least one of the results must be scored."""
    rates = rates_by_task(results)
    rate = fmean(rates.values())
    passes = [result for result in results if result.status == "passed"]
    return Score(len(rates), len(scored(results)), len(passes), rate, *wilson(rate, len(rates)))


def sign_test(better: int, worse: int) -> float:
    """How often two equal agents would split the tasks on which they differ at least this unevenly."""
    differing = better + worse
    ways = sum(math.comb(differing, count) for count in range(min(better, worse) + 1))
    return min(1.0, 2 * ways / (1 << differing))
