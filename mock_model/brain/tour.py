"""What a newcomer asks first: what the project is, what its tests are, and why they fail.

The brain understands none of that. It fetches the text that holds the answer, and quotes it.
"""

from collections import Counter
from pathlib import PurePosixPath

from mock_model.brain import reading, running, small_talk
from mock_model.brain.fix import first_run
from mock_model.brain.job import TEST_COMMAND, Job
from mock_model.brain.outcome import test_name
from mock_model.brain.replay import Procedure, Stuck, attempt, together
from mock_model.brain.suspects import is_test
from mock_model.brain.toolbox import do, listed_paths
from mock_model.brain.wording import listed, quotation

MAX_TEST_FILES = 5
MAX_LAYOUT_ENTRIES = 40
LANGUAGES = {".py": "Python", ".md": "Markdown", ".csv": "CSV", ".js": "JavaScript", ".ts": "TypeScript"}
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")


def describe(job: Job) -> Procedure[str]:
    readme = _readme(job)
    if not job.tools.find("lists files"):
        return (yield from readme)
    return "\n\n".join(map(str, (yield from together([readme, reading.list_files(job)]))))


def _readme(job: Job) -> Procedure[str]:
    output = yield from do(job.tools.reading("README.md"), "read README.md")
    return reading.quoted_page("README.md", output)


def show_tests(job: Job) -> Procedure[str]:
    paths = yield from _paths(job, "**/*test*.py", "look for the tests")
    tests = [path for path in paths if is_test(path)]
    if not tests:
        return "I found no Python test files."
    report = yield from reading.read(job, ", ".join(f"`{path}`" for path in tests[:MAX_TEST_FILES]))
    if len(tests) > MAX_TEST_FILES:
        report += f"\n\nThose are the first {MAX_TEST_FILES} test files. There are more."
    return report


def diagnose(job: Job) -> Procedure[str]:
    _, outcome = yield from first_run(job, "I'll run the tests and see.")
    if outcome.passed:
        return f"The tests pass, and they are my only way to find a bug:\n{quotation(outcome.output)}"
    failing = listed(list(dict.fromkeys(map(test_name, outcome.failures)))[:3]) or "the test run"
    report = f"There is a failure in {failing}:\n{quotation(outcome.output)}\nI have changed nothing."
    if small_talk.FIX in small_talk.suggestions(job.tools):
        report += f" Say “{small_talk.FIX}” and I will look for the line at fault."
    return report


def how_to_test(job: Job) -> Procedure[str]:
    if job.rule(TEST_COMMAND):
        return f"The project's instructions say to run `{job.rule(TEST_COMMAND)}`."
    if not job.tools.find("runs commands"):
        return (yield from reading.look_up(job, "AGENTS.md", "run tests"))
    command, outcome = yield from first_run(job, "I'll try the usual command.")
    return f"`{command}` runs them. Just now it gave: {outcome.verdict or 'no verdict'}."


def python_version(job: Job) -> Procedure[str]:
    return (yield from running.run(job, "python --version"))


def file_types(job: Job) -> Procedure[str]:
    paths = yield from _paths(job, "**/*", "list the files")
    endings = Counter(PurePosixPath(path).suffix or "no ending" for path in paths)
    counts = [f"{count} {LANGUAGES.get(ending, ending)}" for ending, count in endings.most_common()]
    return f"Going by their names, the files that I listed are {listed(counts) or 'none'}."


def write_instructions(job: Job) -> Procedure[str]:
    """An outline of AGENTS.md, holding only what a listing and a test run have shown."""
    paths = yield from _paths(job, "**/*", "look at the project's layout")
    for name in INSTRUCTIONS:
        if name in paths:
            return f"{name} is already there. Improving it takes a real model, so I left it as it is."
    job.check_editable("AGENTS.md")
    entries = sorted({"".join(path.partition("/")[:2]) for path in paths})[:MAX_LAYOUT_ENTRIES]
    lines = ["# Working on this project", ""]
    run = yield from attempt(first_run(job, "I'll see how the tests are run."))
    if not isinstance(run, Stuck):
        lines += [f"Run the tests with `{run[0]}`.", ""]
    content = "\n".join([*lines, "## Layout", "", *(f"- `{entry}`" for entry in entries)]) + "\n"
    yield from do(job.tools.call("writes files", file_path="AGENTS.md", content=content), "write AGENTS.md")
    return f"I wrote an outline of AGENTS.md. The conventions are for you to add:\n{quotation(content)}"


def _paths(job: Job, pattern: str, what: str) -> Procedure[list[str]]:
    paths, _ = listed_paths((yield from do(job.tools.listing(".", pattern), what)))
    return sorted(paths)
