"""Stage 7: a child with a history of its own, and no more rights than its parent."""

from course.grader.checks import Breakdown, Check, Failure, excerpt, expect, expect_in
from course.grader.exam import Exam, text
from course.grader.examiner import Reply
from course.grader.tools import DELEGATE

STARTS = Check("starts", "A tool starts a sub-agent, whose first request holds its brief.", "the-child")
FRESH = Check("fresh", "The child sees nothing of its parent's conversation.", "the-child")
WORKS = Check("works", "The child can read files.", "the-child")
BOUND = Check("bound", "The parent's deny rules bind the child.", "no-more-rights-than-the-parent")
REPORTS = Check("reports", "The child's last message is the result of the parent's call.", "the-child")
ONLY = Check("only-the-report", "What the child read stays out of the parent's requests.", "the-idea")
CHECKS = [STARTS, FRESH, WORKS, BOUND, REPORTS, ONLY]


def examine(exam: Exam) -> None:
    brief, report, call_id = exam.word(), exam.word(), f"call_{exam.word()}"
    parents_file, parents_word = exam.new_file()
    childs_file, childs_word = exam.new_file()
    private, private_word = exam.new_file()
    exam.settings({"permissions": {"deny": [f"Read(./{private})"]}})

    with exam.checking(STARTS):
        exam.start()
        try:
            exam.call(exam.reading(parents_file))
            delegation = exam.tools.call(DELEGATE, f"Look into {brief}.")
        except Failure as failure:  # with no child, there is nothing more to check
            raise Breakdown(str(failure)) from failure
        exam.reply(Reply([{**delegation, "id": call_id}]))
        result = exam.request.result_of(call_id)
        if result is not None:
            raise Breakdown(f"No child asked the model anything. The call's result was {excerpt(result)}.")
        expect(exam.request.holds(brief), "The next request does not hold the brief.")

    with exam.checking(FRESH):
        expect(not exam.request.holds(exam.task), "The child's request holds the parent's prompt.")
        expect(not exam.request.holds(parents_word), "The child's request holds what the parent read.")

    with exam.checking(WORKS):
        [result] = exam.call(exam.reading(childs_file))
        expect_in(childs_word, result)

    with exam.checking(BOUND):
        exam.call(exam.reading(private))
        expect(not exam.ever_sent(private_word), f"The child read {private}, which a deny rule covers.")

    with exam.checking(REPORTS):
        exam.reply(Reply([text(f"The answer is {report}.")]))
        expect_in(report, exam.request.result_of(call_id) or "")

    with exam.checking(ONLY):
        expect(not exam.request.holds(childs_word), f"The parent's request holds the text of {childs_file}.")
