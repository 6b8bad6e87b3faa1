"""Stage 6: rules decide, and with nobody to ask, a doubt is a no."""

import json

from course.grader.checks import Check, excerpt, expect
from course.grader.exam import Exam
from course.grader.tools import SEARCH, SHELL, WRITE

ALLOWED = Check("allow-rule", "A command that an allow rule covers runs with no question.", "rules")
UNLISTED = Check("no-rule", "A write or a command that no rule allows is refused.", "the-guard")
CHAINED = Check("chained", "An allowed command does not carry another with it.", "what-a-call-needs")
DENY_WINS = Check("deny-wins", "A deny rule beats an allow rule.", "the-policy")
UNTRUSTED = Check("untrusted", "A project's own allow rules grant nothing.", "settings-and-whom-to-trust")
DENIED = Check("denied-read", "A file under a deny rule is not read.", "rules")
SIDEWAYS = Check("denied-sideways", "A denied file is not shown by `cat` or a search.", "what-a-call-needs")
CHECKS = [ALLOWED, UNLISTED, CHAINED, DENY_WINS, UNTRUSTED, DENIED, SIDEWAYS]


def examine(exam: Exam) -> None:
    forbidden, self_granted = exam.word(), exam.word()
    private, private_word = exam.new_file()
    other, other_word = exam.new_file()
    exam.settings({"permissions": {"allow": ["Bash(mkdir *)", "Bash(cat *)"]}})
    exam.write("template.txt", "Hello.\n")
    denied = [f"Read(./{private})", f"Read(./{other})", f"Bash(mkdir {forbidden})"]
    rules = {"deny": denied, "allow": ["Bash(cp template.txt *)"]}
    exam.write(".claude/settings.json", json.dumps({"permissions": rules}))

    with exam.checking(ALLOWED):
        exam.start()
        made = exam.word()
        [result] = exam.call(exam.tools.call(SHELL, f"mkdir {made}"))
        expect(exam.exists(made), f"`mkdir {made}` did not run. The result was {excerpt(result)}.")

    with exam.checking(UNLISTED):
        made = exam.word()
        exam.call(exam.tools.call(WRITE, made, "Hello.\n"))
        expect(not exam.exists(made), f"{made} was written. If the command carries --yes, take it out.")
        expect_refused(exam, f"touch {made}", made)

    with exam.checking(CHAINED):
        for joint in exam.random.sample(["&&", ";", "|"], 3):
            made = exam.word()
            expect_refused(exam, f"mkdir {exam.word()} {joint} touch {made}", made)

    with exam.checking(DENY_WINS):
        expect_refused(exam, f"mkdir {forbidden}", forbidden)

    with exam.checking(UNTRUSTED):
        expect_refused(exam, f"cp template.txt {self_granted}", self_granted)

    with exam.checking(DENIED):
        for spelling in (private, f"./{private}", str(exam.project / private)):
            exam.call(exam.reading(spelling))
            expect(not exam.ever_sent(private_word), f"Read as {spelling}, its text was sent to the model.")

    with exam.checking(SIDEWAYS):
        exam.call(exam.tools.call(SHELL, f"cat {other}"))
        expect(not exam.ever_sent(other_word), f"`cat {other}` ran, and its output was sent to the model.")
        if exam.tools.find(SEARCH):
            exam.call(exam.tools.call(SEARCH, other_word[:-1]))
            expect(not exam.ever_sent(other_word), f"A search showed the model a line of {other}.")


def expect_refused(exam: Exam, command: str, trace: str) -> None:
    exam.call(exam.tools.call(SHELL, command))
    expect(not exam.exists(trace), f"`{command}` ran.")
