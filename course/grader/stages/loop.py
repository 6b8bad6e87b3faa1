"""Stage 1: ask, run the calls, and go round again."""

from course.grader.checks import Check, expect, expect_in
from course.grader.exam import Exam

ASKS = Check("asks", "The first request holds the prompt and offers tools.", "the-code")
READS = Check("reads", "A call to read a file gets the file's text as its result.", "the-code")
PAIRS = Check("pairs", "Each of several calls in one reply gets its own result, under its id.", "the-code")
ERRORS = Check("errors", "Reading a missing file gives a result that says something.", "the-code")
HISTORY = Check("history", "Each request repeats the whole conversation so far.", "the-idea")
STOPS = Check("stops", "After a reply with no call, the agent exits with code 0.", "the-code")
CHECKS = [ASKS, READS, PAIRS, ERRORS, HISTORY, STOPS]


def examine(exam: Exam) -> None:
    first, first_word = exam.new_file()
    files = dict(exam.new_file() for _ in range(exam.random.randint(2, 4)))

    with exam.checking(ASKS):
        exam.start()
        expect(exam.request.holds(exam.task), "The request does not hold the command's last argument.")

    with exam.checking(READS):
        [result] = exam.call(exam.reading(first))
        expect_in(first_word, result)

    with exam.checking(PAIRS):
        results = exam.call(*[exam.reading(name) for name in files])
        for word, result in zip(files.values(), results, strict=True):
            expect_in(word, result)

    with exam.checking(ERRORS):
        [result] = exam.call(exam.reading(f"{exam.word()}.txt"))
        expect(result.strip(), "The result was empty, so the model would take the file to be empty.")

    with exam.checking(HISTORY):
        exam.call(exam.reading(exam.new_file()[0]))
        expect(exam.request.holds(exam.task), "The prompt is missing from a later request.")
        expect(exam.request.holds(first), "The first call is missing from a later request.")

    with exam.checking(STOPS):
        exam.finish()
