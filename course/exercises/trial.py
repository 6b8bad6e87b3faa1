"""The judge's child process: load the learner's code, try the rules in order, and explain the first failure.

python -m course.exercises.trial CHAPTER WORK KIND SEED SECONDS REPORT
"""

import asyncio
import gc
import inspect
import io
import json
import os
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from course.exercises.coroutines import never_awaited, waiting
from course.exercises.task import Broken, Dice, Extension, Rule, Task

LOAD_SECONDS = 30
MAX_PRINTED_CHARS = 800
MAX_FRAMES = 4


class Tail(io.StringIO):
    """Keeps only the end of what is printed, since an endless loop may be printing it."""

    encoding, kept = "utf-8", ""

    def write(self, words: str) -> int:
        self.kept = (self.kept + words)[-MAX_PRINTED_CHARS:]
        return len(words)


def load(path: Path) -> ModuleType:
    spec = util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[path.stem] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_task(chapter: Path, work: Path, kind: str) -> Task:
    sys.path.insert(0, str(work))
    exercise = load(chapter / "exercise.py")
    task: Task = getattr(exercise, kind.upper())
    if isinstance(task, Extension):  # the learner's function takes the place of the book's
        setattr(exercise, task.function, getattr(import_module("extension"), task.function))
    else:  # slow to load, which should not count against the first rule
        import_module("main")
        import_module("mock_model.server")
    return task


@dataclass
class Trial:
    work: Path
    report: Path
    held: int = -1
    output: Tail = field(default_factory=Tail)
    ending: threading.Lock = field(default_factory=threading.Lock)
    warned: list[warnings.WarningMessage] = field(default_factory=list)

    def end(self, complaint: str = "") -> NoReturn:
        with self.ending:
            if complaint:
                complaint += self.missing_await()
            verdict = {"held": self.held, "complaint": complaint, "printed": self.output.kept}
            self.report.write_text(json.dumps(verdict), "utf-8")
            os._exit(0)  # a thread that the learner's code left running must not keep us here

    def places(self, stack: Iterable[traceback.FrameSummary]) -> str:
        """Only the learner's own lines: the checker's and asyncio's would bury them."""
        own = [frame for frame in stack if Path(frame.filename).is_relative_to(self.work)]
        lines = []
        for frame in own[-MAX_FRAMES:]:
            name = Path(frame.filename).relative_to(self.work).as_posix()
            lines.append(f"\n  {name}, line {frame.lineno}: {frame.line}")
        return "".join(lines)

    def missing_await(self) -> str:
        for origin in never_awaited(self.warned):
            places = self.places(origin)
            if places:
                return f"\n\nAn `await` is missing: an async function was called, but never run, at{places}"
        return ""

    def give_up(self, seconds: float) -> None:
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        running = self.places(traceback.extract_stack(frame))
        is_idle = frame.f_code.co_name in ("select", "_poll")  # asyncio, with nothing to run
        paused = self.places(waiting())
        if paused and (is_idle or not running):
            self.end(f"No answer after {seconds:g} s. Does it wait for what never comes? It was at{paused}")
        if running:
            self.end(
                f"Your code was still running after {seconds:g} s. Is a loop endless? It was at{running}"
            )
        self.end(f"No answer after {seconds:g} s. The check waits for something that your code never did.")

    def explain(self, error: BaseException) -> str:
        if isinstance(error, Broken):
            return str(error)
        if isinstance(error, SyntaxError):
            where = f"line {error.lineno} of {Path(error.filename or 'your code').name}"
            return f"Python cannot read {where}: {error.msg}\n  {(error.text or '').strip()}".rstrip()
        summary = f"{type(error).__name__}: {error}"
        places = self.places(traceback.extract_tb(error.__traceback__))
        if places:
            return f"Your code raised {summary}{places}"
        if self.held < 0:
            return f"Your copy lacks something that the check needs. Was it renamed?\n  {summary}"
        return f"The check could not use what your code gave it. Is a `return` missing?\n  {summary}"

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        sys.stdout = sys.stderr = self.output = Tail()
        watch = threading.Timer(seconds, self.give_up, [seconds])
        watch.start()
        with warnings.catch_warnings(record=True) as self.warned:
            warnings.simplefilter("always", RuntimeWarning)
            try:
                yield
            except BaseException as error:  # sys.exit() and a stray cancellation are mistakes too
                self.end(self.explain(error))
        watch.cancel()


def attempt(rule: Rule, dice: Dice) -> None:
    outcome = rule(dice)
    if inspect.iscoroutine(outcome):
        asyncio.run(outcome)


def main(chapter: str, work: str, kind: str, seed: str, seconds: str, report: str) -> None:
    gc.set_threshold(100_000)  # importing an SDK makes many objects and no garbage
    trial = Trial(Path(work), Path(report))
    with trial.watching(LOAD_SECONDS):
        task = load_task(Path(chapter), trial.work, kind)
    sys.set_coroutine_origin_tracking_depth(2)  # the caller, and its caller in case it only hands on
    trial.held = 0
    for rule in task.rules:
        os.chdir(tempfile.mkdtemp(dir=trial.report.parent))
        with trial.watching(float(seconds)):
            attempt(rule, Dice(f"{seed} {trial.held}"))
        trial.held += 1
    trial.end()


if __name__ == "__main__":
    main(*sys.argv[1:])
