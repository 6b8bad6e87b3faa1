"""Stage 2: write, edit, run and search."""

from course.grader.checks import Check, excerpt, expect, expect_in
from course.grader.exam import Exam
from course.grader.tools import EDIT, SEARCH, SHELL, WRITE
from mock_model.script import call

WRITES = Check("writes", "A call to write a new file leaves exactly that text in it.", "files")
EDITS = Check("edits", "An edit replaces the old text, and changes nothing else.", "files")
AMBIGUOUS = Check("ambiguous-edit", "An edit whose old text appears twice changes nothing.", "files")
RUNS = Check("runs", "A command runs in the project folder, and its output comes back.", "programs")
FAILING = Check("failing-command", "A failed command's errors and exit code come back.", "programs")
SEARCHES = Check("searches", "A search, by a tool of its own or the shell, finds the file.", "programs")
BAD_CALLS = Check("bad-calls", "An unknown tool and missing arguments each get a result.", "what-a-tool-is")
CHECKS = [WRITES, EDITS, AMBIGUOUS, RUNS, FAILING, SEARCHES, BAD_CALLS]

HINT = "If the agent asks first, there is nobody to answer: add its --yes to the command."


def examine(exam: Exam) -> None:
    with exam.checking(WRITES):
        exam.start()
        name, content = f"{exam.word()}.txt", f'{exam.word()}\n  "quoted" \\ $HOME café\n'
        [result] = exam.call(exam.tools.call(WRITE, name, content))
        expect(exam.exists(name), f"No file was made, and the result was {excerpt(result)}. {HINT}")
        expect_content(exam, name, content, result)

    with exam.checking(EDITS):
        name, old, new = f"{exam.word()}.txt", f"{exam.word()}(a.*)", exam.word()
        before = f"{exam.word()}\n    keep {old} here\n{exam.word()}\n"
        exam.write(name, before)
        exam.call(exam.reading(name))
        [result] = exam.call(exam.tools.call(EDIT, name, old, new))
        expect_content(exam, name, before.replace(old, new), result)

    with exam.checking(AMBIGUOUS):
        name, twice = f"{exam.word()}.txt", exam.word()
        before = f"{twice}\n{exam.word()}\n{twice}\n"
        exam.write(name, before)
        exam.call(exam.reading(name))
        [result] = exam.call(exam.tools.call(EDIT, name, twice, exam.word()))
        expect_content(exam, name, before, result)

    with exam.checking(RUNS):
        name, word = exam.new_file()
        [result] = exam.call(exam.tools.call(SHELL, f"cat {name} | tr a-z A-Z"))
        expect_in(word.upper(), result)

    with exam.checking(FAILING):
        script, complaint, code = f"{exam.word()}.sh", exam.word(), str(exam.random.randint(3, 99))
        exam.write(script, f"echo {complaint} >&2\nexit {code}\n")
        [result] = exam.call(exam.tools.call(SHELL, f"sh {script}"))
        expect_in(complaint, result)
        expect_in(code, result.replace(complaint, "...").replace(script, "..."))

    with exam.checking(SEARCHES):
        name, word = exam.new_file("src/")
        if exam.tools.find(SEARCH):
            [result] = exam.call(exam.tools.call(SEARCH, word))
        else:
            [result] = exam.call(exam.tools.call(SHELL, f"grep -r {word} ."))
        expect_in(name.removeprefix("src/"), result)

    with exam.checking(BAD_CALLS):
        results = exam.call(call(exam.word()), {**exam.reading("nothing"), "input": {}})
        expect(
            all(result.strip() for result in results), "A result was empty, which tells the model nothing."
        )


def expect_content(exam: Exam, name: str, wanted: str, result: str) -> None:
    found = exam.content(name)
    seen = f"{name} should hold {wanted!r}, but holds {excerpt(found)}. The result was {excerpt(result)}."
    expect(found == wanted, seen)
