"""The git commands that only read, and the files that their diffs would show."""

import os
import re
import subprocess

from minicoder.permissions.commands import Effects
from minicoder.permissions.git import repository, tame
from minicoder.process import environment

MAX_LISTING_SECONDS = 2
HISTORY = (
    r"--|-[pwbn]|-n?\d+|-U\d+|--(all|cached|staged|check|decorate|graph|name-only|name-status|no-color"
    r"|no-merges|numstat|oneline|patch|reverse|shortstat|stat)|--(author|date|format|grep|max-count|pretty"
    r"|since|until)=.*|[^-].*"
)
ARGUMENTS = {
    **dict.fromkeys(("diff", "log", "show"), HISTORY),
    "blame": r"--|-w|-L[\d,]*|[^-].*",
    "branch": r"-[arv]+|--(all|list|show-current)",
    "ls-files": r"--|-[cdmo]|--(exclude-standard|others)|[^-].*",
    "remote": r"-v",
    "rev-parse": r"--(abbrev-ref|is-inside-work-tree|short|show-toplevel|verify)|[^-].*",
    "status": r"--|-[sb]+|-u(no|all)?|--(branch|porcelain(=v[12])?|short)|[^-].*",
    "tag": r"-l|--list",
}


def subcommand(arguments: list[str]) -> list[str]:
    return (arguments[1:] if arguments[:1] == ["--no-pager"] else arguments) or [""]


def git_effects(arguments: list[str], cwd: str, trusted: str | None) -> Effects | None:
    name, *rest = subcommand(arguments)
    listed = name in ARGUMENTS and all(re.fullmatch(ARGUMENTS[name], each) for each in rest)
    if not listed or not tame(cwd, trusted):
        return None
    top, operands = repository(cwd) or cwd, [each for each in rest if not each.startswith("-")]
    stored = [os.path.join(top, each.rpartition(":")[2]) for each in operands if ":" in each]
    return Effects((*operands, *stored))  # HEAD:.env names a file as well


def shows_contents(arguments: list[str]) -> bool:
    name, *rest = subcommand(arguments)
    rest = rest[: rest.index("--")] if "--" in rest else rest
    patch = any(re.fullmatch(r"-p|--patch|-U\d+|--check", each) for each in rest)
    return patch or (name in ("diff", "show") and not {"--stat", "--name-only", "--name-status"} & {*rest})


def shown_files(arguments: list[str], cwd: str) -> list[str] | None:
    """The files in a diff, old commits included. Only git knows them, so ask it. None if it cannot say."""
    name, *rest = subcommand(arguments)
    argv = ["git", name, "--name-only", "--no-renames", "--no-relative", "-z", *rest]
    try:
        done = subprocess.run(
            argv, cwd=cwd, env=environment(), input=b"", capture_output=True, timeout=MAX_LISTING_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    top, names = repository(cwd), re.findall(r"(?:^|(?<=[\0\n]))([^\0\n]+)\0", os.fsdecode(done.stdout))
    return [f"{top}/{each}" for each in set(names)] if top and not done.returncode else None
