"""`python run.py bench`: choose groups, measure them, print them and perhaps save them."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import commands, course_commands, editor, gains, growth, peers, race, results, tools
from benchmarks.figures import Effort, Row, Unproven
from minicoder.options import count


def recall(effort: Effort) -> Iterator[Row]:
    from benchmarks.recall import measure

    figures = measure()
    notes, code = figures["notes"], figures["standard_library"]
    sets = {"notes, paraphrased": notes["paraphrased"], "notes, by a name": notes["named"], "code": code}
    for name, found in sets.items():
        yield {"figure": f"recall@5: {name} ({found['queries']} queries)", **found["recall@5"]}
    yield {"figure": "Share of unrelated prompts that recall nothing", **notes["silent"]}
    yield {"figure": f"Seconds to index {code['passages']:,} passages of code", **code["index_seconds"]}
    for key, label in (
        ("index_seconds", "Seconds to index"),
        ("warm_ms", "Milliseconds for a warm query of"),
    ):
        for size, methods in figures["timings"].items():
            yield {
                "figure": f"{label} {int(size):,} notes",
                **{name: each[key] for name, each in methods.items()},
            }


def classroom(effort: Effort) -> list[Row]:
    from benchmarks.classroom import measure

    rows = measure(effort.sizes(30))
    if any(row["errors"] or row["mixed_up"] or row["wrong_bills"] for row in rows):
        raise Unproven(f"Not every student got their own answers and bill: {rows}")
    return [{**row} for row in rows]


def browser(effort: Effort) -> Iterable[Row]:
    from benchmarks.browser import measure

    return measure(effort)


GROUPS: dict[str, tuple[Callable[[Effort], Iterable[Row]], str]] = {
    "race": (race.measure, "the harness alone, beside the floor and any other agents"),
    "routes": (race.routes, "the start and a turn, over each protocol"),
    "start": (commands.start, "the prompt, --help, the listing and --diff"),
    "demos": (commands.demos, "every chapter's demo, unpaced"),
    "checks": (commands.checks, "every exercise's check, on the book's answer"),
    "course": (course_commands.measure, "the grader, eval, --diff and the trace viewer"),
    "files": (tools.files, "Read and Edit on large files"),
    "search": (tools.search, "Grep and Glob on many files"),
    "editor": (editor.measure, "ACP, files, notebooks, PDFs, searches and diffs, at two sizes"),
    "growth": (growth.measure, "rendering, resuming, compaction, recall, indexing, sub-agents and MCP"),
    "features": (gains.features, "what early execution, caching, sub-agents and compaction save"),
    "reuse": (gains.reuse, "the cached prefix, across mode changes, recall and resume"),
    "classroom": (classroom, "a whole room at once"),
    "recall": (recall, "how often search finds the right thing; needs the embeddings extra"),
    "install": (commands.install, "the first run on a bare Python"),
    "browser": (browser, "the book's Run button; needs Chromium and the docs extra"),
}
ONLINE = ("recall", "install", "browser")  # these download, so they run only when named


def parse(arguments: list[str]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:<11}{about}" for name, (_, about) in GROUPS.items())
    parser = argparse.ArgumentParser(
        "run.py bench",
        epilog=f"groups:\n{listing}\n\n{race.__doc__}\n{peers.__doc__}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "groups",
        nargs="*",
        metavar="GROUP",
        help=f"by default all but {', '.join(ONLINE)}, which download",
    )
    add("--save", action="store_true", help="update these groups in benchmarks/results.json")
    add("--runs", type=count, default=Effort.runs, metavar="N", help="take each median over this many")
    add("--agent", action="append", default=[], metavar="NAME=COMMAND", help="one more agent for the race")
    add("--peers", type=Path, metavar="DIR", help="race the four published agents that are installed here")
    options = parser.parse_intermixed_args(arguments)
    options.groups = options.groups or [name for name in GROUPS if name not in ONLINE]
    for name in options.groups:
        if name not in GROUPS:
            parser.error(f"there is no group {name}; choose from {', '.join(GROUPS)}")
    for agent in options.agent:
        name, _, command = agent.partition("=")
        if not name or not command:
            parser.error("--agent takes NAME=COMMAND")
    if (options.agent or options.peers) and "race" not in options.groups:
        parser.error("--agent and --peers are for the race")
    return options


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    failed = False
    if sys.platform == "win32":
        raise ValueError("The benchmarks need a POSIX shell and terminal. On Windows, run them in WSL.")
    others = peers.published(options.peers) if options.peers else {}
    others |= dict(each.split("=", 1) for each in options.agent)
    for name in options.groups:
        measure, about = GROUPS[name]
        if name == "race" and others:
            measure = partial(peers.measure, agents=race.OURS | others)
        print(f"\n## {name}: {about}\n", flush=True)
        try:
            rows = list(measure(Effort(options.runs)))
        except (Unproven, subprocess.TimeoutExpired) as error:
            print(f"No figures for {name}. {error}", file=sys.stderr)
            failed = True
            continue
        print(results.table(rows), flush=True)
        if options.save:
            results.save(name, rows)
    return int(failed)
