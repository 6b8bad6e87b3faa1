"""A git worktree may lie inside another checkout of its repository. Each has its own branch's rules."""

import os
from pathlib import Path

from minicoder.full.common.frontmatter import read_text
from minicoder.instructions import rule_files

PERSONAL = "CLAUDE.local.md"  # not checked in, so it belongs to no branch


def of_another_branch(root: Path, file: Path) -> bool:
    """Whether this is another checkout's version of the rules that the project has at its own top."""
    ours = checkout_of(root)
    theirs = checkout_of(file.parent)
    if ours is None or theirs is None or ours == theirs or file.name == PERSONAL:
        return False
    repository = repository_of(ours)
    if repository is None or repository != repository_of(theirs):
        return False
    if file not in rule_files(theirs):  # a folder's rules, further down
        return False
    # With no version of our own, theirs may be a file that git ignores, and the only rules there are.
    return any(path.name != PERSONAL for path in rule_files(ours))


def checkout_of(folder: Path) -> Path | None:
    for each in (folder, *folder.parents):
        if os.path.exists(each / ".git"):
            return each
    return None


def repository_of(checkout: Path) -> Path | None:
    """The git folder that all of a repository's worktrees share, as `man gitrepository-layout` has it."""
    folder = checkout / ".git"
    try:
        if folder.is_file():
            folder = checkout / read_text(folder).removeprefix("gitdir:").strip()
        if not (folder / "index").exists():  # a bare repository has no branch checked out
            return None
        if (folder / "commondir").exists():
            folder = folder / read_text(folder / "commondir").strip()
    except (OSError, ValueError):
        return None
    return Path(os.path.realpath(folder))
