"""One page for a run: the figures, then every try, the failures first, each with a link to its trace."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote

from course.evals.results import Result, Setup, write_whole
from course.evals.summary import HEADINGS, score_rows, totals, usage_of
from course.evals.task import LEVELS

TEMPLATE = Path(__file__).with_name("report.html")


def element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(element(tag, cell) for cell in cells)}</tr>"


def entry(result: Result) -> str:
    facts = [result.level, result.kind, result.half, f"requests: {result.requests}"]
    facts += [f"{usage_of([result]).total:,} tokens", f"{result.seconds:.1f} s", result.ending]
    parts = [element("h3", f"{result.task}, try {result.number}")]
    if result.requests:
        parts.append(f'<a href="{quote(result.trace)}">Open the trace</a>')
    parts += [element("small", " · ".join(filter(None, facts))), element("blockquote", result.prompt)]
    if result.reason:
        parts.append(element("pre", result.reason))
    for title, text in (("Its answer", result.answer), ("The last lines that it printed", result.printed)):
        if text:
            parts.append(f"<details>{element('summary', title)}{element('pre', text)}</details>")
    return f'<article class="{result.status}">{"".join(parts)}</article>'


def write_report(folder: Path, setup: Setup, results: Sequence[Result]) -> Path:
    ordered = sorted(results, key=lambda result: (LEVELS.index(result.level), result.task, result.number))
    sections = []
    for status in ("unscored", "failed", "passed"):
        entries = [entry(result) for result in ordered if result.status == status]
        if entries:
            sections += [element("h2", f"{status.capitalize()}: {len(entries)}"), *entries]
    html = Template(TEMPLATE.read_text("utf-8")).substitute(
        title=escape(setup.title),
        totals="\n".join(element("li", line) for line in totals(setup, results)),
        scores="\n".join([row("th", HEADINGS), *(row("td", cells) for cells in score_rows(results))]),
        tries="\n".join(sections),
    )
    write_whole(folder / "report.html", html)
    return folder / "report.html"
