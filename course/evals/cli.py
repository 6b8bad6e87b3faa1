"""`run.py eval`: read the command line, and hand over."""

import argparse
import math
import os
from pathlib import Path
from typing import Any, get_args

from course.grader.cli import stop_as_for_ctrl_c
from minicoder.full.providers.choose import Protocol
from minicoder.options import count


def path(typed: str) -> Path:
    return Path(typed).expanduser()


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        "run.py eval",
        usage="%(prog)s [N | full] [options] [-- COMMAND ...]",
        description="Give an agent small tasks, and count how many it gets right.",
        epilog="After N or `full`, whatever follows `--` goes to that agent. Otherwise it is the agent.",
    )
    several: dict[str, Any] = {"action": "append", "default": []}
    made.add_argument("agent", nargs="?", help="a chapter's number, or `full` (the default)")

    add = made.add_argument_group("tasks (each of these may be repeated)").add_argument
    add("--tasks", type=path, metavar="FOLDER", help="yours, in place of the built-in ones", **several)
    add("--only", metavar="NAME", help="one task, or a pattern such as 'rename-*'", **several)
    add("--half", help="tuning or held-out", **several)
    add("--level", help="trivial, easy, medium or hard", **several)
    add("--kind", help="answer, edit, fix, refactor, rule or restraint", **several)

    add = made.add_argument_group("the run").add_argument
    add("--out", type=path, metavar="FOLDER", help="for the results; give it again to resume")
    add("--tries", type=count, default=1, metavar="N", help="at each task (1)")
    add("--jobs", type=count, metavar="N", help="tries at once (1 with --live, else one for each core)")
    add("--timeout", type=count, default=900, metavar="SECONDS", help="for one try (900)")
    add("--max-requests", type=count, default=40, metavar="N", help="for one try (40)")
    add("--max-output", type=count, metavar="TOKENS", help="that the model may write in one try (no limit)")
    add("--mount", type=path, metavar="PATH", help="let the sandboxed agent read this too", **several)
    add("--no-sandbox", action="store_true", help="let a live model's commands run with all your rights")

    add = made.add_argument_group("the model").add_argument
    add("--live", action="store_true", help="use a real model")
    add("--model", help="with --live")
    add("--base-url", help="with --live: any compatible server")
    add("--protocol", choices=get_args(Protocol), help="with --live, if the guess is wrong")
    rates = ("IN", "OUT", "CACHE_READ", "CACHE_WRITE")
    add("--price", type=float, nargs=4, metavar=rates, help="with --live: dollars for a million tokens")

    add = made.add_argument_group("in place of a run").add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="show the tasks")
    add("--verify", action="store_true", help="see that each task's solution passes, and doing nothing fails")
    add("--compare", type=path, nargs=2, metavar=("A", "B"), help="the folders of two runs")
    return made


def parse(arguments: list[str]) -> argparse.Namespace:
    reader = parser()
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = reader.parse_args(arguments[:split])
    options.command = arguments[split + 1 :]
    if options.agent is None and not options.command:
        options.agent = "full"
    if options.agent not in (None, "full") and not options.agent.isdecimal():
        reader.error(f"{options.agent!r} is neither a chapter nor `full`. Put -- before an agent's command.")
    if not options.live and (options.model or options.base_url or options.protocol or options.price):
        reader.error("--model, --base-url, --protocol and --price need --live")
    if not all(0 <= rate < math.inf for rate in options.price or ()):
        reader.error("--price takes four numbers, none below 0")
    if options.jobs is None:  # a local server answers one at a time, and the wait would count as the agent's
        options.jobs = 1 if options.live else min(8, os.cpu_count() or 1)
    return options


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    from course.evals import commands  # slow to load, and --help has no need of it

    if options.list:
        return commands.show_list(options)
    if options.compare:
        return commands.show_comparison(options)
    stop_as_for_ctrl_c()
    if options.verify:
        return commands.verify(options)
    return commands.evaluate(options)
