"""Stage 4: start early what is safe to start early, and nothing else."""

from functools import partial

from course.grader.checks import Check, Failure, expect, expect_in
from course.grader.exam import Exam
from course.grader.examiner import Pause
from course.grader.tools import SHELL, WRITE

STREAMS = Check("streams", "The agent asks for its replies as streams.", "a-model-that-streams")
EARLY = Check("early-read", "A read begins while the rest of the reply is on its way.", "the-scheduler")
WAITS = Check("write-waits", "A write does not run until the reply is whole.", "the-scheduler")
ORDER = Check("in-order", "A read that comes after a change sees that change.", "the-scheduler")
CHECKS = [STREAMS, EARLY, WAITS, ORDER]

PAUSES = (0.25, 1, 3)  # seconds; the longer ones are for a busy machine


def examine(exam: Exam) -> None:
    with exam.checking(STREAMS):
        exam.start()
        [sent] = [each.body for each in exam.server.exchanges if each.request is exam.request.body]
        expect(sent.get("stream"), "The request does not set `stream` to true.")

    with exam.checking(EARLY):
        if not any(reads_within(exam, seconds) for seconds in PAUSES):
            raise Failure(
                f"The reply stood still for {PAUSES[-1]} seconds after a whole call to read a file. "
                "Then the file was changed, and the result did not show what it held before."
            )

    with exam.checking(WAITS):
        name = f"{exam.word()}.txt"
        made_early: list[bool] = []
        pause = Pause(1, lambda: made_early.append(exam.exists(name)))
        exam.call(exam.tools.call(WRITE, name, "Hello.\n"), exam.reading(exam.new_file()[0]), pause=pause)
        expect(not any(made_early), f"{name} was on disk while the reply was still streaming.")
        expect(exam.exists(name), f"{name} was never written.")

    with exam.checking(ORDER):
        source, word = exam.new_file()
        target, _ = exam.new_file()
        slow_change = exam.tools.call(SHELL, f"sleep 0.3 && cp {source} {target}")
        _, result = exam.call(slow_change, exam.reading(target))
        expect_in(word, result)


def reads_within(exam: Exam, seconds: float) -> bool:
    """The file changes just before the reply ends, so the result shows on which side it was read."""
    name, early_word = exam.new_file()
    pause = Pause(seconds, partial(exam.write, name, f"{exam.word()}\n"))
    result, _ = exam.call(exam.reading(name), exam.reading(exam.new_file()[0]), pause=pause)
    return early_word in result
