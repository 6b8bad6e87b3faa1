"""The commands that a reader types, each beside the time that the floor takes to start."""

import json
import os
import shutil
import time
import venv
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from shlex import quote

from benchmarks.figures import Effort, Row, beside
from benchmarks.launch import FLOOR, MINICODER, PYTHON, finish_ms, scratch, start_ms, watch
from benchmarks.scripted import Scripted
from course.chapters import ROOT, chapters
from course.demo import demo_for
from course.exercises.sheet import read_sheet
from course.exercises.work import lay_out
from course.stage import NOT_INHERITED

RUN = f"exec {PYTHON} {quote(str(ROOT / 'run.py'))}"
DEMO_PASSED = "ok    The agent ended without an error"


@cache
def floor_ms(effort: Effort) -> float:
    with scratch() as work:
        return effort.median(lambda: start_ms(FLOOR, work))


def beside_floor(what: str, effort: Effort, sample: Callable[[], float]) -> Row:
    return beside(what, effort.median(sample), "the floor's start", floor_ms(effort))


def on_screen_ms(work: Path, proof: str) -> float:
    began = time.perf_counter()
    return 1000 * (watch(MINICODER, work, proof, Scripted(lambda request, turn: None)) - began)


def start(effort: Effort) -> Iterator[Row]:
    with scratch() as work:
        for what, sample in {
            "minicoder, until you can type": partial(on_screen_ms, work, "> "),
            "minicoder, until it can send": partial(on_screen_ms, work, "/help"),
            "minicoder --help": partial(finish_ms, f"{MINICODER} --help", work, "--allowedTools"),
            "run.py": partial(finish_ms, RUN, work, chapters()[-1].title),
            "run.py 2 --diff": partial(finish_ms, f"{RUN} 2 --diff", work, "class Tool"),
            "run.py 11 --diff": partial(finish_ms, f"{RUN} 11 --diff", work, "class Client"),
        }.items():
            yield beside_floor(what, effort, sample)


def tools_ms(log: Path) -> float:
    """How long at least one tool was running. A sub-agent's whole run is no tool's own time."""
    notes = [json.loads(line) for line in log.read_bytes().splitlines()]
    calls = [note for note in notes if note["kind"] == "tool" and not note["title"].startswith("Agent")]
    total = reached = 0.0
    for began, ended in sorted((each["start"], each["end"]) for each in calls):
        total += max(0, ended - max(began, reached))
        reached = max(reached, ended)
    return 1000 * total


def demo_ms(name: str) -> tuple[float, float]:
    """Chapter 4 claims that a tool starts before the reply ends. Unpaced, only its other claims can hold."""
    proof, code = ("ok    TODO.md was written", 1) if name == "4" else (DEMO_PASSED, 0)
    with scratch() as work:
        whole = finish_ms(f"{RUN} {name} --pace 0 --dir .", work, proof, code=code)
        return whole, tools_ms(work / "home" / "probe.jsonl")


def demos(effort: Effort) -> Iterator[Row]:
    launches = {str(each.number): len(demo_for(each.folder).runs) for each in chapters()} | {"full": 1}
    for name, count in launches.items():
        whole, tools = sorted(demo_ms(name) for _ in range(effort.runs))[effort.runs // 2]
        yield {
            "demo": f"run.py {name}",
            "launches": count,
            "ms": whole,
            "in tools": tools,
            "floor's start": floor_ms(effort),
            "ratio, less tools": (whole - tools) / floor_ms(effort),
        }


def copy_checkout(work: Path) -> None:
    """These commands write beside run.py, where a reader keeps work of their own."""
    for name in ("course", "mock_model", "python", "steps"):
        shutil.copytree(ROOT / name, work / name)
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, work)


def checks(effort: Effort) -> Iterator[Row]:
    with scratch() as work:
        copy_checkout(work)
        for each in chapters():
            lay_out(read_sheet(each).answer(), work / "work/exercises" / each.folder.name / "extend")
            line = f"exec {PYTHON} run.py check {each.number} --seed 1"
            yield beside_floor(
                f"run.py check {each.number}", effort, partial(finish_ms, line, work, "Passed.")
            )


def install(effort: Effort) -> Iterator[Row]:
    """Once, with an empty cache. It keeps your environment, less the keys, since pip needs its settings."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    with scratch() as work:
        copy_checkout(work)
        venv.create(work / "bare", symlinks=True)
        for name, what in (("1", "the first run.py 1"), ("full", "then the first run.py full")):
            line = f"exec bare/bin/python run.py {name} --pace 0"
            first, again = (finish_ms(line, work, DEMO_PASSED, env | {"PIP_NO_CACHE_DIR": "1"}) for _ in "12")
            yield beside(what, first, "the same again", again)
