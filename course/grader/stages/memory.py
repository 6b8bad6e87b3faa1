"""Stage 8: notes that outlast a conversation, and come back when they matter."""

from course.grader.checks import Breakdown, Check, Failure, expect
from course.grader.exam import Exam
from course.grader.tools import REMEMBER

SAVES = Check("saves", "A tool saves notes, in files under the home folder or the project.", "saving")
RECALLS = Check("recalls", "A new conversation's first request holds the note that fits.", "recalling")
SELECTS = Check("selects", "Most notes on other subjects are left out.", "recalling")
ANEW = Check("starts-anew", "The earlier conversation itself is not sent.", "the-idea")
CHECKS = [SAVES, RECALLS, SELECTS, ANEW]

SUBJECTS = (
    *("staging database", "release branch", "invoice printer", "backup bucket", "metrics dashboard"),
    *("payment gateway", "mail relay", "build runner", "translation vendor", "load balancer"),
    *("design library", "support rota"),
)


def examine(exam: Exam) -> None:
    facts = {subject: exam.word() for subject in exam.random.sample(SUBJECTS, len(SUBJECTS))}
    wanted = exam.random.choice(SUBJECTS)

    with exam.checking(SAVES):
        exam.start()
        try:
            for subject, fact in facts.items():
                note = f"Our {subject} goes by {fact}."
                exam.call(exam.tools.call(REMEMBER, note, label=subject.replace(" ", "-")))
        except Failure as failure:  # with no notes, there is nothing more to check
            raise Breakdown(str(failure)) from failure
        exam.finish()
        expect(on_disk(exam, facts[wanted]), "After the agent had exited, no file held the note's text.")

    with exam.checking(RECALLS):
        exam.start(prompt=f"What is the {wanted} called?")
        expect(exam.request.holds(facts[wanted]), f"Asked about the {wanted}, it did not send that note.")

    with exam.checking(SELECTS):
        others = [fact for subject, fact in facts.items() if subject != wanted]
        sent = [fact for fact in others if exam.request.holds(fact)]
        expect(len(sent) < len(others) / 2, f"It sent {len(sent)} of the {len(others)} unrelated notes.")

    with exam.checking(ANEW):
        expect(not exam.request.holds(exam.task), "The request holds the earlier conversation's prompt.")


def on_disk(exam: Exam, words: str) -> bool:
    paths = [*exam.home.rglob("*"), *exam.project.rglob("*")]
    return any(path.is_file() and words.encode() in path.read_bytes() for path in paths)
