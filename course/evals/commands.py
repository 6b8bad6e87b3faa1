"""What `eval` can do: run, list, verify and compare."""

import argparse
import tempfile
import time
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

from filelock import FileLock, Timeout

from course.chapters import ROOT
from course.evals.agents import Agent, Foreign, Ours
from course.evals.attempt import Conditions
from course.evals.backends import Shared
from course.evals.compare import compare
from course.evals.desk import Desk
from course.evals.judge import flaw_in
from course.evals.report import write_report
from course.evals.results import Setup, begin, load_results
from course.evals.runner import remaining, run_tries
from course.evals.sandbox import Sandbox, make_sandbox
from course.evals.summary import summary
from course.evals.task import BUILT_IN, Task, load_tasks
from course.exercises.work import work_folder
from course.live import go_live, known_keys
from course.trace import brief, counted
from course.viewer.page import without_secrets
from minicoder.full.common.budget import PRICES
from mock_model.backend import Backend
from mock_model.mock import Mock

LOCK = ".lock"


def runs_folder() -> Path:
    return work_folder() / "evals"


def chosen_tasks(options: argparse.Namespace) -> list[Task]:
    tasks = load_tasks(options.tasks or [BUILT_IN])
    for pattern in options.only:
        if not any(fnmatchcase(task.name, pattern) for task in tasks):
            raise ValueError(f"No task is called {pattern!r}. --list shows them.")
    if options.only:
        tasks = [task for task in tasks if any(fnmatchcase(task.name, each) for each in options.only)]
    for label in ("half", "level", "kind"):
        wanted = getattr(options, label)
        known = sorted({getattr(task.card, label) for task in tasks})
        for value in wanted:
            if value not in known:
                raise ValueError(f"None of these tasks has the {label} {value!r}, only {', '.join(known)}.")
        if wanted:
            tasks = [task for task in tasks if getattr(task.card, label) in wanted]
    return tasks


def show_list(options: argparse.Namespace) -> int:
    for task in chosen_tasks(options):
        card = task.card
        print(f"{task.name:<23} {card.level:<8} {card.kind:<10} {card.half:<9} {brief(card.prompt, 56)}")
    return 0


def show_comparison(options: argparse.Namespace) -> int:
    names = None
    if options.tasks or options.only or options.half or options.level or options.kind:
        names = {task.name for task in chosen_tasks(options)}
    first, second = options.compare
    print(*compare(first, second, names), sep="\n")
    return 0


def sandbox_for(options: argparse.Namespace, needed: list[Path], hidden: list[Path]) -> Sandbox | None:
    if options.no_sandbox:
        return None
    for folder in options.tasks:
        hidden = [*hidden, *(task.folder for task in load_tasks([folder]))]
    mounts = [path.resolve(strict=True) for path in options.mount]
    try:
        return make_sandbox([*needed, *mounts], [*hidden, BUILT_IN, ROOT / ".git", runs_folder()])
    except ValueError as error:
        if options.live:
            raise ValueError(
                f"{error} A live model's commands would run unasked, with all your rights. "
                "To allow that, as in a container that you will throw away, add --no-sandbox."
            ) from error
        return None  # the mock does only what the prompt says


def verify(options: argparse.Namespace) -> int:
    tasks, sandbox, flawed = chosen_tasks(options), sandbox_for(options, [], []), 0
    with tempfile.TemporaryDirectory(prefix="minicoder-eval-", ignore_cleanup_errors=True) as scratch:
        for task in tasks:
            flaw = flaw_in(task, Desk(Path(scratch).resolve() / "1"), sandbox)
            if flaw:
                flawed += 1
                print(f"FAIL  {task.name}: {brief(flaw, 400)}")
            else:
                print(f"ok    {task.name}")
    return 1 if flawed else 0


def model_for(options: argparse.Namespace) -> tuple[str | None, Callable[[], Backend]]:
    if not options.live:
        return None, Mock
    live = go_live(options.model, options.base_url, options.protocol)
    shared = Shared(live.backend)
    return live.model, lambda: shared


def setup_of(options: argparse.Namespace, conditions: Conditions) -> Setup:
    typed = without_secrets({"agent": conditions.agent.name, "base_url": options.base_url}, known_keys())
    return Setup(
        agent=typed["agent"],
        agent_digest=conditions.agent.digest,
        model=conditions.model,
        base_url=typed["base_url"],
        protocol=options.protocol,
        price=options.price or PRICES.get(conditions.model or ""),
        sandbox=conditions.sandbox is not None,
        timeout=conditions.timeout,
        max_requests=conditions.max_requests,
        max_output=conditions.max_output,
    )


def folder_for(out: Path | None) -> Path:
    if out is None:
        runs_folder().mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=runs_folder()))
    out.mkdir(parents=True, exist_ok=True)
    if not (out / "run.json").exists() and any(path.name != LOCK for path in out.iterdir()):
        raise ValueError(f"{out} holds other files. Give --out a new folder, or that of a run to go on with.")
    return out


def evaluate(options: argparse.Namespace) -> int:
    tasks = chosen_tasks(options)
    agent: Agent = Ours(options.agent, options.command) if options.agent else Foreign(options.command)
    model, new_backend = model_for(options)
    folder = folder_for(options.out)
    sandbox = sandbox_for(options, agent.needs, [folder])
    conditions = Conditions(
        agent, new_backend, model, sandbox, options.timeout, options.max_requests, options.max_output
    )
    try:
        with FileLock(folder / LOCK, blocking=False):
            return run_in(folder, tasks, conditions, options)
    except Timeout as error:
        raise ValueError(f"Another eval is running in {folder}.") from error


def run_in(folder: Path, tasks: list[Task], conditions: Conditions, options: argparse.Namespace) -> int:
    setup = setup_of(options, conditions)
    to_do = remaining(tasks, options.tries, begin(folder, setup, tasks))
    where = "in the sandbox" if conditions.sandbox else "with no sandbox"
    print(f"Running {setup.title}, {where}, {options.jobs} at a time. Results go to {folder}.")
    print(f"{counted(len(tasks), 'task')}; tries to go: {len(to_do)} of {len(tasks) * options.tries}.\n")
    code = 0
    try:
        run_tries(to_do, conditions, folder, options.jobs)
    except KeyboardInterrupt:
        code = 130
    results = load_results(folder)
    report = write_report(folder, setup, results)
    print("", *summary(setup, results), f"\nOpen {report} in a browser for each try's trace.", sep="\n")
    if remaining(tasks, options.tries, results):
        print(f"The run is not complete. To go on, give the same command with --out {folder}")
        return code or 1
    return code
