"""Two runs, task by task. Pairing takes out how hard each task is, which is most of the noise."""

from collections.abc import Sequence
from pathlib import Path

from course.evals.results import Result, Setup, load_results, load_setup
from course.evals.scores import rates_by_task, score, scored, sign_test
from course.evals.summary import PLUMBING, dollars, interval, table, usage_of
from course.trace import counted

LABELS = ("", "Pass rate", "95% interval", "Requests a try", "Tokens a try", "Cost a try", "Seconds a try")


def column(heading: str, setup: Setup, results: Sequence[Result]) -> list[str]:
    figures, cost, tries = score(results), dollars(setup, results), len(results)
    return [
        heading,
        f"{figures.rate:.0%}",
        interval(figures),
        f"{sum(result.requests for result in results) / tries:.1f}",
        f"{usage_of(results).total / tries:,.0f}",
        "-" if cost is None else f"${cost / tries:.4f}",
        f"{sum(result.seconds for result in results) / tries:.1f}",
    ]


def verdict(better: int, worse: int) -> str:
    chance = sign_test(better, worse)
    if chance >= 0.05:
        return f"Chance could explain that (sign test, p = {chance:.2g})."
    return f"Chance is unlikely to explain that (sign test, p = {chance:.2g})."


def compare(first: Path, second: Path, names: set[str] | None = None) -> list[str]:
    """Over the tasks that both runs scored in the same version, and that are among `names` if given."""
    setup_a, setup_b = load_setup(first), load_setup(second)
    all_a, all_b = scored(load_results(first)), scored(load_results(second))
    if names is not None:
        all_a = [result for result in all_a if result.task in names]
        all_b = [result for result in all_b if result.task in names]
    shared = {(each.task, each.digest) for each in all_a} & {(each.task, each.digest) for each in all_b}
    if not shared:
        raise ValueError(f"{first} and {second} have no scored task in common.")
    a = [result for result in all_a if (result.task, result.digest) in shared]
    b = [result for result in all_b if (result.task, result.digest) in shared]
    lines = [f"A: {setup_a.title} ({first})", f"B: {setup_b.title} ({second})", ""]
    lines += table(list(zip(LABELS, column("A", setup_a, a), column("B", setup_b, b), strict=True)))

    rates_a, rates_b = rates_by_task(a), rates_by_task(b)
    better = [task for task in rates_a if rates_b[task] > rates_a[task]]
    worse = [task for task in rates_a if rates_b[task] < rates_a[task]]
    if better or worse:
        changes = [(task, f"{rates_a[task]:.0%}", f"{rates_b[task]:.0%}") for task in better + worse]
        lines += ["", *table([("", "A", "B"), *changes])]
    tasks = counted(len(shared), "task")
    lines += ["", f"Of {tasks}, B did better on {len(better)} and worse on {len(worse)}."]
    lines.append(verdict(len(better), len(worse)))
    left_out = len({result.task for result in all_a + all_b}) - len(shared)
    if left_out:
        lines.append(f"Left out: {counted(left_out, 'task')} that only one run scored, or that changed.")
    if setup_a.limits != setup_b.limits:
        lines.append("The runs had different limits on time or requests.")
    if setup_a.model is None or setup_b.model is None:
        lines.append(PLUMBING)
    return lines
