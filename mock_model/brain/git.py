"""Git's status, diff, log and commit.

Each is limited to the current folder, since a practice project may lie inside somebody's real repository.
"""

import re
import shlex

from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck
from mock_model.brain.toolbox import EMPTY, do
from mock_model.brain.wording import listed, quotation, shortened, unquoted

MAX_SUBJECT = 72


def status(job: Job) -> Procedure[str]:
    output = yield from _git(job, "status --short .")
    if not output:
        return "Git reports no changes in this folder."
    return f"Git reports these changes:\n{quotation(output)}"


def diff(job: Job) -> Procedure[str]:
    summary = yield from status(job)  # outside a repository, `git diff` would print its whole manual
    output = yield from _git(job, "diff HEAD -- .")
    return f"{summary}\n{quotation(output)}" if output else summary


def log(job: Job) -> Procedure[str]:
    output = yield from _git(job, "log --oneline -10")
    return f"The latest commits, newest first:\n{quotation(output)}"


def branch(job: Job) -> Procedure[str]:
    name = yield from _git(job, "branch --show-current")
    return f"The branch is `{name}`." if name else "Git names no current branch."


def commit(job: Job, message: str = "") -> Procedure[str]:
    """Commit the files that git tracks. Any other may hold a secret, so adding it is left to the user."""
    changes = yield from _git(job, "status --short .")
    tracked = re.findall(r"^[ MADRT]{1,2} +(\S.*)", changes, re.M)
    untracked = re.findall(r"^\?\? (.+)", changes, re.M)
    left_out = ""
    if untracked:
        left_out = f"\nI left out {listed(untracked)}, which git does not track. `git add` would change that."
    if not tracked:
        raise Stuck(f"I made no commit: no tracked file has changed.{left_out}")
    subject = unquoted(message) or shortened(f"Update {listed(tracked)}", MAX_SUBJECT)
    output = yield from _git(job, f"commit -m {shlex.quote(subject)} -- .")
    return f"I made a commit:\n{quotation(output)}{left_out}"


def _git(job: Job, arguments: str) -> Procedure[str]:
    output = yield from do(job.tools.shell(f"git {arguments}"), f"run `git {arguments}`")
    return "" if EMPTY.fullmatch(output.strip()) else output.rstrip()
