"""Put an agent through stages, several at a time, each with its own project, home and server."""

import tempfile
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from course.chapters import chapter
from course.demo import Outcome
from course.grader.checks import Breakdown, Verdict
from course.grader.exam import Candidate, Exam
from course.grader.examiner import Examiner
from course.grader.stages import STAGES
from mock_model.server import serve


@dataclass(frozen=True)
class Grade:
    stage: int
    verdicts: list[Verdict]
    seconds: float
    run: Outcome  # for the trace viewer

    @property
    def passed(self) -> bool:
        return all(verdict.status == "passed" for verdict in self.verdicts)

    @property
    def title(self) -> str:
        return chapter(self.stage).title


def grade_stage(candidate: Candidate, number: int, seed: int) -> Grade:
    stage, examiner, started = STAGES[number - 1], Examiner(), time.monotonic()
    scratch = tempfile.TemporaryDirectory(prefix="minicoder-grade-", ignore_cleanup_errors=True)
    with scratch as folder, serve(examiner) as server:
        exam = Exam(candidate, Path(folder).resolve(), Random(f"{seed} {number}"), examiner, server)
        try:
            with suppress(Breakdown):  # the check in which it happened has recorded it
                if not candidate.called_off.is_set():
                    stage.examine(exam)
            exam.dismiss()
        finally:
            exam.end()
    reached = {verdict.check: verdict for verdict in exam.verdicts}
    verdicts = [reached.get(check, Verdict(check, "not reached")) for check in stage.CHECKS]
    run = Outcome(exam.project, exam.home, [], server.exchanges, [])
    return Grade(number, verdicts, time.monotonic() - started, run)


def grade(candidate: Candidate, stages: Sequence[int], seed: int, jobs: int) -> Generator[Grade]:
    """The grades, in order. The first stage goes alone: a command that never calls is not tried again."""
    with ThreadPoolExecutor(jobs) as pool:
        try:
            first = pool.submit(grade_stage, candidate, stages[0], seed).result()
            if not first.run.exchanges:
                candidate.called_off.set()
            others = [pool.submit(grade_stage, candidate, number, seed) for number in stages[1:]]
            yield first
            for future in others:
                yield future.result()
        finally:
            candidate.called_off.set()  # after Ctrl+C, each stage ends its agent and clears up
