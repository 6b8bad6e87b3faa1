"""Stage 9: a task that is larger than the window."""

from course.grader.checks import Check, excerpt, expect
from course.grader.exam import Exam
from course.grader.examiner import Reply
from course.grader.tools import SHELL
from mock_model.backend import invalid
from mock_model.prompt import count_tokens

HUGE = Check("huge-result", "A result that is larger than the window is cut down.", "keep-it-out")
RECOVERS = Check("recovers", "Told that the prompt is too long, it sends a shorter one.", "know-when")
FITS = Check("fits", "It reads more than the window holds, and no request overflows.", "know-when")
NEWEST = Check("newest-kept", "After compaction, a new result still arrives whole.", "clear-it-out")
TASK = Check("task-kept", "The user's task outlasts compaction, as it was or in a summary.", "sum-it-up")
CHECKS = [HUGE, RECOVERS, FITS, NEWEST, TASK]

FILE_LINES = 200
FILE_TOKENS = FILE_LINES * 24


def examine(exam: Exam) -> None:
    window = exam.examiner.window

    with exam.checking(HUGE):
        exam.start_offering("--context-window", str(window))
        exam.expects_summaries = True
        [result] = exam.call(exam.tools.call(SHELL, f"cat {exam.long_file(10_000)[0]}"))
        expect(result.strip(), "The result was empty.")
        expect_no_overflow(exam, 0)

    with exam.checking(RECOVERS):
        for _ in range(exam.random.randint(5, 7)):
            read_more(exam)
        size = count_tokens(exam.request.body)
        error = f"prompt is too long: {window + 1000} tokens > {window} maximum"
        exam.reply(Reply([], error=invalid(error, "context_length_exceeded")))
        after = count_tokens(exam.request.body)
        expect(after < size, f"The refused request had {size:,} tokens, and the next had {after:,}.")

    with exam.checking(FITS):
        earlier = len(exam.server.exchanges)
        rounds = window // (2 * FILE_TOKENS) + exam.random.randint(2, 4)
        arrivals = [read_more(exam) for _ in range(rounds)]
        expect_no_overflow(exam, earlier)
        lost = arrivals.count(False)  # a summary may fairly take the place of a few
        expect(lost <= rounds / 4, f"In {lost} of {rounds} rounds, what was read never reached the model.")

    with exam.checking(NEWEST):
        name, word = exam.new_file()
        [result] = exam.call(exam.reading(name))
        expect(word in result, f"The model had not yet seen the result, and it was {excerpt(result)}.")

    with exam.checking(TASK):
        expect(exam.request.holds(exam.task), "Neither the prompt nor a summary of it is in the request.")


def read_more(exam: Exam) -> bool:
    """Have two long files read, and say whether the next request shows them."""
    files = dict(exam.long_file(FILE_LINES) for _ in range(2))
    exam.reply(Reply([exam.reading(name) for name in files]))
    return all(exam.request.holds(word) for word in files.values())


def expect_no_overflow(exam: Exam, earlier: int) -> None:
    for exchange in exam.server.exchanges[earlier:]:
        error = exchange.error or ""
        expect("too long" not in error, f"The server refused a request: {error}")
