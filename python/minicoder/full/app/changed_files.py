"""/diff: what has changed since the last commit, or where git cannot tell, in this conversation.

It is for the user's eyes. The model is told nothing.
"""

import asyncio
import errno
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from minicoder.events import Events, Notice
from minicoder.full.app.conversation import Conversation
from minicoder.full.app.project import Project
from minicoder.full.common import process
from minicoder.full.common.encoding import to_utf8
from minicoder.full.common.redact import redact
from minicoder.full.common.ripgrep import in_repository
from minicoder.full.permissions.git import repository, tame
from minicoder.full.permissions.places import SECRET
from minicoder.full.rewind.checkpoints import ABSENT, Checkpoints, state
from minicoder.full.rewind.restore import by_file
from minicoder.full.terminal.styled_notices import FileDiff
from minicoder.full.tools.diffs import diff

MAX_FILES = 50
MAX_LINES = 80  # of each diff, unless a path was given
MAX_FILE_BYTES = 1_000_000
MAX_LISTING_BYTES = 64_000_000
GIT_SECONDS = 30


@dataclass(frozen=True)
class Changed:
    path: Path
    # Its earlier content, or None if it is new. Past MAX_FILE_BYTES, only the length may be relied on.
    before: Callable[[], Awaitable[bytes | None]]


@dataclass(frozen=True)
class Git:
    """A git from outside the project, in a repository whose config is harmless or trusted."""

    program: str
    top: Path

    async def run(self, *arguments: str, limit: int = MAX_LISTING_BYTES) -> tuple[int | None, bytes, str]:
        """Its exit code, its output and its complaints."""
        output = process.Output(limit)
        errors = process.Output(2000)
        code = await process.run([self.program, *arguments], self.top, GIT_SECONDS, output, errors)
        return code, bytes(output.kept), str(errors).strip()

    async def ignores(self, folder: Path) -> bool:
        if folder == self.top:
            return False
        code, _, _ = await self.run("check-ignore", "--quiet", str(folder))
        return code == 0

    async def changes(self) -> list[Changed]:
        flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all"]
        code, listing, errors = await self.run("status", *flags)
        if code != 0:
            raise ValueError(f"git could not list the changes. {errors or 'It took too long.'}")
        # Each entry is two letters, a space and a name. `git rm --cached` has a file listed twice.
        names = dict.fromkeys(os.fsdecode(entry[3:]) for entry in listing.split(b"\0") if entry)
        return [Changed(self.top / name, partial(self.committed, name)) for name in names]

    async def committed(self, name: str) -> bytes | None:
        code, content, _ = await self.run("cat-file", "blob", f"HEAD:{name}", limit=2 * MAX_FILE_BYTES)
        if code is None:
            raise OSError(errno.ETIMEDOUT, "git took too long")
        return content if code == 0 else None


async def find_git(root: Path, *, trusted: bool) -> Git | str:
    """Or else, why it cannot tell what has changed."""
    top = repository(str(root))
    if not top or not in_repository(root, root):
        return "This folder is in no git repository"
    if not tame(str(root), str(root) if trusted else None):
        return "This repository is not trusted, and its config could make git run programs"
    program = process.find_program("git", Path(top))
    if not program:
        return "git is not installed"
    git = Git(program, Path(top))
    if await git.ignores(root):
        return "git ignores this folder"
    return git


def changes_saved(checkpoints: Checkpoints) -> list[Changed]:
    async def saved(digest: str) -> bytes | None:
        return None if digest == ABSENT else start_of(checkpoints.folder / digest)

    changed = []
    for path, changes in sorted(by_file(checkpoints.points()).items()):
        if path.parent not in checkpoints.notes and state(path) != changes[0].before:
            changed.append(Changed(path, partial(saved, changes[0].before)))
    return changed


async def show_changes(conversation: Conversation, under: str) -> Events:
    """`under` is a file or a folder to show whole, or nothing for the start of every diff."""
    project = conversation.project
    git = await find_git(project.root, trusted=project.settings.trusted)
    if isinstance(git, Git):
        changed = await git.changes()
        changed.sort(key=lambda each: not each.path.is_relative_to(project.root))  # the project's first
        since = "since the last commit."
    else:
        changed = await asyncio.to_thread(changes_saved, conversation.checkpoints)
        since = f"in this conversation.\n{git}, so only what /rewind could undo is counted."
    if under:
        place = os.path.normpath(project.root / os.path.expanduser(under))
        changed = [each for each in changed if each.path.is_relative_to(place)]
        if not changed and not os.path.lexists(place):
            raise ValueError(f"There is no file or folder named {under}.")
        since = f"at {under} {since}"
    return diffs_of(changed, project, since, whole=bool(under))


async def diffs_of(changed: list[Changed], project: Project, since: str, *, whole: bool) -> Events:
    for each in changed[:MAX_FILES]:
        try:
            summary, lines = await asyncio.to_thread(compare, each.path, await each.before())
        except OSError as error:
            summary, lines = f"cannot be read: {error.strerror}", []
        name = name_of(each.path, project.root)
        if len(lines) > MAX_LINES and not whole:
            lines = [*lines[:MAX_LINES], f"… {len(lines) - MAX_LINES} more lines (/diff {name})"]
        yield FileDiff(redact("\n".join([f"{name} ({summary})", *lines]), project.keys))
    yield Notice(tally(len(changed), since))


def tally(count: int, since: str) -> str:
    if count == 0:
        return f"No file has changed {since}"
    if count == 1:
        return f"1 file has changed {since}"
    words = f"{count:,} files have changed {since}"
    if count > MAX_FILES:
        words += f"\nOnly the first {MAX_FILES} are shown: try /diff PATH."
    return words


def name_of(path: Path, root: Path) -> str:
    if path.is_relative_to(root):
        path = path.relative_to(root)
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace").replace("\n", "\\n")


def compare(path: Path, before: bytes | None) -> tuple[str, list[str]]:
    """A few words on what became of a file, and the lines of its diff."""
    if path.is_symlink():
        after: bytes | None = os.fsencode(os.readlink(path))  # as git keeps it
    elif path.is_file():
        after = start_of(path)
    elif path.exists():
        return "a folder or a device, not shown", []
    else:
        after = None
    if after is None:
        fate = "deleted"
    elif before is None:
        fate = "new"
    else:
        fate = "changed"
    if SECRET.search(path.as_posix()):
        return f"{fate}; may hold secrets, so not shown", []
    if max(len(before or b""), len(after or b"")) > MAX_FILE_BYTES:
        return f"{fate}; too large to show", []
    old, new = to_utf8(before or b""), to_utf8(after or b"")
    if b"\0" in old or b"\0" in new:
        return f"{fate}; binary", []
    shown = diff(old, new)
    if not shown and fate == "changed":
        return "the same lines", []
    if not shown:
        return f"{fate}; empty", []
    lines = shown.split("\n")
    signs = [line[0] for line in lines]
    return f"{fate}, +{signs.count('+')} -{signs.count('-')}", lines


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)
