"""What a newcomer asks first: what the project is, what its tests are, and why they fail.

The brain understands none of that. It fetches the text that holds the answer, and quotes it.
"""

from mock_model.brain import plain
from mock_model.brain.fix import first_run
from mock_model.brain.job import Job
from mock_model.brain.outcome import test_name
from mock_model.brain.replay import Procedure, Stuck, attempt, together
from mock_model.brain.suspects import is_test
from mock_model.brain.toolbox import do, listed_paths
from mock_model.brain.wording import listed, quotation

MAX_TEST_FILES = 5
MAX_LAYOUT_ENTRIES = 40
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")


def describe(job: Job) -> Procedure[str]:
    readme = plain.read(job, "README.md")
    if not job.tools.find("lists files"):
        return (yield from readme)
    return "\n\n".join(map(str, (yield from together([readme, plain.list_files(job)]))))


def show_tests(job: Job) -> Procedure[str]:
    paths = yield from _paths(job, "**/*test*.py", "look for the tests")
    tests = [path for path in paths if is_test(path)]
    if not tests:
        return "I found no Python test files."
    report = yield from plain.read(job, ", ".join(f"`{path}`" for path in tests[:MAX_TEST_FILES]))
    if len(tests) > MAX_TEST_FILES:
        report += f"\n\nThose are the first {MAX_TEST_FILES} test files. There are more."
    return report


def diagnose(job: Job) -> Procedure[str]:
    _, outcome = yield from first_run(job, "I'll run the tests and see.")
    if outcome.passed:
        return f"The tests pass, and they are my only way to find a bug:\n{quotation(outcome.output)}"
    failing = listed(list(dict.fromkeys(map(test_name, outcome.failures)))[:3]) or "the test run"
    return (
        f"There is a failure in {failing}:\n{quotation(outcome.output)}\n"
        "I have changed nothing. Say “Fix the failing tests” and I will look for the line at fault."
    )


def look_up(job: Job, name: str, question: str) -> Procedure[str]:
    """Read a file that was mentioned in passing, and so perhaps without its folder."""
    report = yield from plain.read(job, f"`{name}`", question)
    if report.startswith("I could not") and plain.MISSING.search(report) and "/" not in name:
        found = yield from attempt(_paths(job, f"**/{name}", f"look for {name} in other folders"))
        if found and not isinstance(found, Stuck):
            return (yield from plain.read(job, f"`{found[0]}`", question.replace(name, "")))
    return report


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


def name_tools(job: Job) -> Procedure[str]:
    yield from ()
    names = [tool["name"] for tool in job.tools.tools]
    return f"This request offers me {listed(names) or 'no tools'}."


def _paths(job: Job, pattern: str, what: str) -> Procedure[list[str]]:
    paths, _ = listed_paths((yield from do(job.tools.listing(".", pattern), what)))
    return sorted(paths)
