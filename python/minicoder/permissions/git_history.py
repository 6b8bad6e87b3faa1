"""The git commands that only read."""

import os
import re

from minicoder.permissions.commands import Effects
from minicoder.permissions.git import repository, tame

HISTORY = (
    r"--|-[pwbn]|-n?\d+|-U\d+|--(all|cached|staged|check|decorate|follow|graph|name-only|name-status"
    r"|no-color|no-merges|numstat|oneline|patch|reverse|shortstat|stat)|--(author|date|format|grep|max-count"
    r"|pretty|since|until)=.*|[^-].*"
)
ARGUMENTS = {
    **dict.fromkeys(("diff", "log", "show"), HISTORY),
    "blame": r"--|-w|-L[\d,]*|[^-].*",
    "branch": r"-[arv]+|--(all|list|show-current)",
    "grep": r"--|-[iEFlnPw]+|-[ABC]\d+|--untracked|[^-:][^:]*",
    "ls-files": r"--|-[cdmo]|--(exclude-standard|others)|[^-].*",
    "remote": r"-v",
    "rev-parse": r"--(abbrev-ref|is-inside-work-tree|short|show-toplevel|verify)|[^-].*",
    "status": r"--|-[sb]+|-u(no|all)?|--(branch|porcelain(=v[12])?|short)|[^-].*",
    "tag": r"-l|--list",
}
WHOLE = re.compile(r"stash\0list|config\0(--get\0)?user\.(name|email)")  # with one word more, these write


def subcommand(arguments: list[str]) -> list[str]:
    return (arguments[1:] if arguments[:1] == ["--no-pager"] else arguments) or [""]


def git_effects(arguments: list[str], cwd: str, trusted: str | None) -> Effects | None:
    name, *rest = subcommand(arguments)
    listed = name in ARGUMENTS and all(re.fullmatch(ARGUMENTS[name], each) for each in rest)
    if not (listed or WHOLE.fullmatch("\0".join([name, *rest]))) or not tame(cwd, trusted):
        return None
    top, operands = repository(cwd) or cwd, [each for each in rest if not each.startswith("-")]
    stored = [os.path.join(top, each.rpartition(":")[2]) for each in operands if ":" in each]
    return Effects((*operands, *stored))  # HEAD:.env names a file as well


def shows_contents(arguments: list[str]) -> bool:
    name, *rest = subcommand(arguments)
    rest = rest[: rest.index("--")] if "--" in rest else rest
    patch = any(re.fullmatch(r"-p|--patch|-U\d+|--check", each) for each in rest)
    return (
        patch
        or name == "grep"
        or (name in ("diff", "show") and not {"--stat", "--name-only", "--name-status"} & {*rest})
    )
