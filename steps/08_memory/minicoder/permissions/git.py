"""When git only reads. It has two catches: its config can name programs to run, and its diffs show files."""

import os
import re
import subprocess
from pathlib import Path

from minicoder.permissions.commands import Effects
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
CLONED = re.compile(  # the lines that a fresh clone has, and other harmless ones
    r'\s*(\[(core|user|init|pull|push|(remote|branch) "[^"]*")\]|(repositoryformatversion|filemode|bare'
    r"|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|url|fetch|remote|merge|rebase|name"
    r"|email|defaultbranch|vscode-merge-base)\s*=.*)?\s*",
    re.IGNORECASE,
)
SUBMODULE = (0o160000).to_bytes(4)  # its mode in the index; git would obey that repository's config too
SPLIT_INDEX = b"link\0\0"  # the entries are then in another file


def repository(folder: str) -> str | None:
    """Where git would find its repository: the nearest folder with a `.git`, or that is itself one."""
    while not (os.path.lexists(f"{folder}/.git") or os.path.lexists(f"{folder}/HEAD")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def runs_programs(top: str) -> bool:
    """Could `git status` here run something that came with the folder?"""
    try:
        if any(os.path.lexists(f"{top}/.git/{name}") for name in ("commondir", "hooks/post-index-change")):
            return True
        config, index = (contents(f"{top}/.git/{name}") for name in ("config", "index"))
        return (
            not config
            or SUBMODULE in index
            or SPLIT_INDEX in index
            or not all(map(CLONED.fullmatch, config.decode().split("\n")))
        )
    except (OSError, ValueError):
        return True


def contents(path: str) -> bytes:
    return Path(path).read_bytes() if os.path.isfile(path) else b""


def git_effects(arguments: list[str], cwd: str, trusted: str | None) -> Effects | None:
    """`trusted` is the project folder, if the user trusts it. That covers no repository nested in it."""
    name, *rest = arguments[arguments[:1] == ["--no-pager"] :] or [""]
    if name not in ARGUMENTS or not all(re.fullmatch(ARGUMENTS[name], each) for each in rest):
        return None
    top = repository(cwd)
    ours = top and trusted and top == repository(trusted) and os.path.lexists(f"{top}/.git")
    if top and not ours and runs_programs(top):
        return None
    operands = [each for each in rest if not each.startswith("-")]
    stored = [os.path.join(top or cwd, each.rpartition(":")[2]) for each in operands if ":" in each]
    return Effects((*operands, *stored))  # HEAD:.env names a file as well


def shows_contents(arguments: list[str]) -> bool:
    name, *rest = arguments[arguments[0] == "--no-pager" :]
    rest = rest[: rest.index("--")] if "--" in rest else rest
    patch = any(re.fullmatch(r"-p|--patch|-U\d+|--check", each) for each in rest)
    return patch or (name in ("diff", "show") and not {"--stat", "--name-only", "--name-status"} & {*rest})


def shown_files(arguments: list[str], cwd: str) -> list[str] | None:
    """The files in a diff, old commits included. Only git knows them, so ask it. None if it cannot say."""
    name, *rest = arguments[arguments[0] == "--no-pager" :]
    argv = ["git", name, "--name-only", "--no-renames", "--no-relative", "-z", *rest]
    try:
        done = subprocess.run(
            argv, cwd=cwd, env=environment(), input=b"", capture_output=True, timeout=MAX_LISTING_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    top, names = repository(cwd), re.findall(r"(?:^|(?<=[\0\n]))([^\0\n]+)\0", os.fsdecode(done.stdout))
    return [f"{Path(top).as_posix()}/{each}" for each in set(names)] if top and not done.returncode else None
