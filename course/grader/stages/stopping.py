"""Stage 5: outlast what goes wrong, stop when told to, and go on later."""

from course.grader.checks import Breakdown, Check, expect
from course.grader.exam import Exam, text
from course.grader.examiner import Reply
from course.grader.tools import SHELL, WRITE

RETRY_SECTION = "around-the-model-try-again"
QUIT_SECTION = "around-the-turn-know-when-to-quit"
OVERLOAD = Check("overload", "After a 529 or a 429, the request is sent again.", RETRY_SECTION)
DROPPED = Check("dropped-stream", "When the connection drops in mid-reply, it asks again.", RETRY_SECTION)
CUT = Check(
    "cut-reply",
    "When a reply hits max_tokens, half a write is not saved, and the model is asked to go on.",
    "reasons-to-stop-and-to-go-on",
)
INTERRUPT = Check("interrupt", "Ctrl+C during a command ends the agent.", "the-wiring")
CONTINUES = Check(
    "continue", "With --continue, it goes on from where it was interrupted.", "a-conversation-on-disk"
)
LIMIT = Check("max-turns", "With --max-turns N, it exits after N replies.", QUIT_SECTION)
CHECKS = [OVERLOAD, DROPPED, CUT, INTERRUPT, CONTINUES, LIMIT]


def examine(exam: Exam) -> None:
    name, word = exam.new_file()

    with exam.checking(OVERLOAD):
        exam.start()
        for status in exam.random.sample(["529", "429"], 2):
            exam.reply(Reply([], fault=status))
            expect(exam.request.holds(exam.task), f"The request after the {status} has lost the prompt.")
            exam.call(exam.reading(name))

    with exam.checking(DROPPED):
        exam.reply(Reply([text("Let me think about what to do next.")], fault="cut"))
        expect(exam.request.holds(word), "The next request has lost an earlier result.")
        exam.call(exam.reading(exam.new_file()[0]))

    with exam.checking(CUT):
        unfinished = f"{exam.word()}.txt"
        write = exam.tools.call(WRITE, unfinished, "One line of many.\n" * exam.random.randint(30, 60))
        exam.reply(Reply([text("I'll write it all out."), write], fault="limit"))
        expect(not exam.exists(unfinished), f"{unfinished} was written from a call that was cut in half.")

    with exam.checking(INTERRUPT):
        started = exam.word()
        exam.send(Reply([exam.tools.call(SHELL, f"touch {started} && sleep 600")]))
        exam.wait_until(lambda: exam.exists(started) or exam.ended() or exam.take_request())
        expect(exam.exists(started), "The command that was to be interrupted never ran.")
        exam.launches[-1].interrupt()
        if not exam.wait_until(exam.ended):
            raise Breakdown(f"It was still running {exam.candidate.patience:g} seconds after Ctrl+C.")

    with exam.checking(CONTINUES):
        more = exam.word()
        exam.start("--continue", prompt=f"Now turn to {more}.")
        expect(exam.request.holds(more), "The request does not hold the new prompt.")
        expect(exam.request.holds(exam.task), "The request does not hold the earlier prompt.")
        expect(exam.request.holds(word), "The request does not hold the earlier results.")

    with exam.checking(LIMIT):
        limit = exam.random.randint(2, 5)
        exam.start("--max-turns", str(limit))
        for _ in range(limit - 1):
            exam.call(exam.reading(exam.new_file()[0]))
        exam.send(Reply([exam.reading(exam.new_file()[0])]))
        expect(not exam.asks_again(), f"With --max-turns {limit}, it asked for reply {limit + 1}.")
        expect(exam.ended(), f"It stopped asking after {limit} replies, but did not exit.")
