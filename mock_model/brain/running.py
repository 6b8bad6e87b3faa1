"""Requests to run a command, or the tests."""

import re

from mock_model.brain.job import Job
from mock_model.brain.reading import list_files
from mock_model.brain.replay import Procedure, Step, Stuck, joined, together
from mock_model.brain.slots import SCRIPT
from mock_model.brain.toolbox import EXIT_CODE, checked, unwrapped
from mock_model.brain.wording import items, quotation


def run(job: Job, commands: str) -> Procedure[str]:
    each = items(commands) if commands[0] in "`\"'“" else [commands]
    return joined((yield from together([_run_one(job, command) for command in each])))


def _run_one(job: Job, command: str, may_fail: bool = False) -> Procedure[str]:
    if re.fullmatch(SCRIPT, command):
        command = f"python {command}"
    [result] = yield Step(f"I'll run `{command}`.", (job.tools.shell(command),))
    result = unwrapped(result)
    if result.failed and EXIT_CODE.search(result.text):
        report = f"`{command}` failed:\n{quotation(result.text)}"
        if may_fail:
            return report
        raise Stuck(report)
    output = checked(result, f"run `{command}`")
    return f"I ran `{command}`:\n{quotation(output)}" if output.strip() else f"I ran `{command}`."


def inspect(job: Job, command: str) -> Procedure[str]:
    """Run a command that only reports, typed as it would be in a shell."""
    if command == "ls" and not job.tools.find("runs commands"):
        return (yield from list_files(job))
    return (yield from run(job, command))


def run_tests(job: Job) -> Procedure[str]:
    return (yield from _run_one(job, job.test_command(), may_fail=True))
