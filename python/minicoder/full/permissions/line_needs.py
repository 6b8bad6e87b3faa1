"""Break a command line down into the things that it needs permission for. This module decides nothing."""

import os
from dataclasses import replace
from functools import partial

from minicoder.full.permissions.command_needs import command_needs, plain_cd, unwrapped
from minicoder.full.permissions.expansion import paths
from minicoder.full.permissions.heredocs import without_heredoc
from minicoder.full.permissions.launchers import LAUNCHERS, scripts_in
from minicoder.full.permissions.needs import Hidden, Need, Reach, file_need, files_under, real, unknown
from minicoder.full.permissions.shell_parser import Command, Redirect, Script, parse

MAX_FOLDERS = 16  # that one line's `cd`s might lead to
MAX_SHELLS = 3  # one inside another
SENSITIVE = ("mv", "git", "rg")  # what these reach can turn on a file that was just written


def line_needs(line: str, root: str, trusted: str | None, depth: int = 0) -> list[Need]:
    """`trusted` is the project's folder, if the user trusts it. `depth` counts the shells around the line."""
    script = parse(line)
    needs = [] if script.parsed else [unknown(Hidden.COMMAND)]
    folders = [root]
    certain = script.plain
    for step in script.steps:
        if isinstance(step, Redirect):
            needs += redirect_needs(step, folders)
            if step.target.expands:
                certain = False
            continue
        for cwd in folders:
            needs += command_needs(step, cwd, trusted)
            needs += inner_needs(step, cwd, depth)
        if changes_folder(step):
            folders = folders_after(step, folders)
            if not plain_cd(step) or len(folders) > MAX_FOLDERS:
                certain = False
            folders = folders[:MAX_FOLDERS]

    shifting = shifts_files(script, needs)
    if shifting and any(need.kind == "read" and need.under for need in needs):
        anything = Reach("read", partial(files_under, root), unbounded=True)
        needs.append(replace(unknown(Hidden.FLOW), reaches=(anything,)))
    elif shifting or not certain or not needs:
        needs.append(unknown(Hidden.FLOW))
    return needs


def redirect_needs(redirect: Redirect, folders: list[str]) -> list[Need]:
    needs = [] if redirect.target.known else [unknown(Hidden.FILES)]
    kind = "write" if redirect.writes else "read"
    for path in paths(redirect.target, folders):
        needs.append(file_need(kind, path))
    return needs


def inner_needs(command: Command, cwd: str, depth: int) -> list[Need]:
    """Those of the line inside `sh -c LINE`."""
    needs = []
    for script in scripts_in(unwrapped(command, cwd)):
        if depth < MAX_SHELLS:
            needs += line_needs(script, cwd, trusted=None, depth=depth + 1)
        else:
            needs.append(unknown(Hidden.COMMAND))
    return needs


def moves(line: str) -> bool:
    """Whether the shell might end in another folder."""
    steps = parse(without_heredoc(line)).steps
    return any(isinstance(step, Command) and changes_folder(step) for step in steps)


def detaches(line: str) -> bool:
    return parse(without_heredoc(line)).detaches


def changes_folder(command: Command) -> bool:
    words = [word.value for word in command.words]
    if words and words[0] not in LAUNCHERS:
        words = words[:1]
    return any(word in ("cd", "pushd", "popd") for word in words)


def folders_after(cd: Command, folders: list[str]) -> list[str]:
    """A `cd` can fail, or end with its subshell, so the old folders still count."""
    goals = paths(cd.words[-1], folders)
    as_spelled = [os.path.abspath(goal) for goal in goals]  # to `cd`, link/.. is the link's own folder
    return list(dict.fromkeys(real(folder) for folder in (*folders, *goals, *as_spelled)))


def shifts_files(script: Script, needs: list[Need]) -> bool:
    """We look at the files before the line runs, but `touch ./-oX; sort *` changes them as it goes."""
    commands = [step for step in script.steps if isinstance(step, Command)]
    if len(commands) > 1 and any(need.kind == "write" for need in needs):
        for command in commands:
            if any(word.expands or word.value in SENSITIVE for word in command.words):
                return True
    git_has_run = False
    for need in needs:
        if need.target.startswith("git ") and not need.understood:
            git_has_run = True
        if git_has_run and need.under:  # as in `git add -A && git diff --cached`
            return True
    return False
