"""A run's figures in words, for the terminal and the report alike."""

from collections.abc import Sequence

from course.evals.results import Result, Setup
from course.evals.scores import Score, score, scored
from course.evals.task import HALVES, LEVELS
from minicoder.events import Usage
from minicoder.full.common.budget import Budget
from mock_model.gateway import TOKENS

PLUMBING = "The mock follows fixed rules. Its score checks the plumbing only, and says nothing of the agent."
HEADINGS = ("", "Tasks", "Tries passed", "Pass rate", "95% interval")


def interval(figures: Score) -> str:
    return f"{figures.low:.0%} to {figures.high:.0%}"


def score_rows(results: Sequence[Result]) -> list[tuple[str, ...]]:
    results = scored(results)
    groups = [("all", results)]
    kinds = sorted({result.kind for result in results})
    for label, values in (("half", HALVES), ("level", LEVELS), ("kind", kinds)):
        for value in values:
            groups.append((value, [result for result in results if getattr(result, label) == value]))
    rows: list[tuple[str, ...]] = []
    for name, members in groups:
        if members:
            figures = score(members)
            passes = f"{figures.passes} of {figures.tries}"
            rows.append((name, str(figures.tasks), passes, f"{figures.rate:.0%}", interval(figures)))
    return rows


def usage_of(results: Sequence[Result]) -> Usage:
    return Usage(*(sum(result.tokens[name] for result in results) for name in TOKENS))


def dollars(setup: Setup, results: Sequence[Result]) -> float | None:
    if setup.model is None or setup.price is None:
        return None
    budget = Budget(prices={setup.model: setup.price})
    budget.charge(setup.model, usage_of(results))
    return budget.usd()


def cost_in_words(setup: Setup, results: Sequence[Result]) -> str:
    cost = dollars(setup, results)
    if cost is not None:
        return f"${cost:.4f}"
    return "unknown without --price" if setup.model else "none, on the mock"


def totals(setup: Setup, results: Sequence[Result]) -> list[str]:
    if not results:
        return []
    usage = usage_of(results)
    sent = usage.total - usage.output
    requests = sum(result.requests for result in results)
    seconds = sum(result.seconds for result in results)
    lines = [
        f"Requests: {requests:,}, or {requests / len(results):.1f} a try",
        f"Tokens: {sent:,} in ({usage.cache_read:,} from the cache), {usage.output:,} out",
        f"Cost: {cost_in_words(setup, results)}",
        f"Time: {seconds:,.1f} s in the agent, or {seconds / len(results):.1f} s a try",
    ]
    unscored = len(results) - len(scored(results))
    if unscored:
        lines.append(f"Left out of the rates: {unscored} unscored. The same --out tries them again.")
    if not setup.sandbox:
        lines.append("There was no sandbox, so an agent that looked for the checks could have read them.")
    if setup.model is None:
        lines.append(PLUMBING)
    return lines


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True)]
        lines.append("  ".join([name.ljust(widths[0]), *padded]))
    return lines


def summary(setup: Setup, results: Sequence[Result]) -> list[str]:
    rows = score_rows(results)
    scores = table([HEADINGS, *rows]) if rows else ["No try was scored."]
    return [*scores, "", *totals(setup, results)]
