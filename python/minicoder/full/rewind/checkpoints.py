"""Record each prompt, and each file as it was before a call changed it.

A folder holds `log.jsonl`, only ever appended, and each saved version of a file under its SHA-256.
"""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from minicoder.full.common.atomic import save
from minicoder.full.common.folders import private
from minicoder.full.common.process import clip
from minicoder.full.common.transcript import Transcript
from minicoder.full.common.undoable import MAX_COMMAND_BYTES, MAX_SAVED_BYTES, obstacle
from minicoder.messages import Json
from minicoder.tool import Access, Call, Result, Tool

VERSION = 1
NOTE_KINDS = ("internal", "external")  # a change to a private note is not a "write"
# In place of a hash:
ABSENT = "absent"  # there is no file
OTHER = "other"  # there is something, but it cannot be saved


@dataclass(frozen=True)
class Change:
    path: Path
    before: str
    after: str
    mode: int
    command: str = ""  # the id of the Bash call that made it, if one did


@dataclass(frozen=True)
class Writes:
    """The files to save before a command."""

    files: Sequence[str] = ()
    complete: bool = False  # it does nothing but change these


@dataclass(frozen=True)
class Point:
    """A prompt, and what was done between it and the next."""

    prompt: str
    offset: int  # the transcript's size in bytes when the prompt was sent
    changes: list[Change] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    steering: list[str] = field(default_factory=list)  # what the user added while the agent worked


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    transcript: Transcript
    keys: Sequence[str] = field(default=(), repr=False)  # a file that holds one is never copied here
    notes: Sequence[Path] = ()  # the folders that they are in
    written: dict[Path, Change] = field(default_factory=dict)  # each file as a call last left it

    def mark(self, prompt: str) -> None:
        """Call this before the prompt joins the history."""
        path = self.transcript.path
        offset = path.stat().st_size if path.exists() else 0
        self.append(type="prompt", prompt=prompt, offset=offset)

    def steered(self, words: str) -> None:
        self.append(type="steering", words=words)

    def watched(
        self, tool: Tool, read_only: Callable[[Access], bool], writes: Callable[[Access], Writes]
    ) -> Tool:
        """The same tool, but what it writes can be undone, and what cannot be undone is noted."""

        async def run(call: Call) -> Result:
            access = tool.access(call)
            note = access.kind in NOTE_KINDS and Path(access.target).parent in self.notes
            if access.kind == "write" or note:
                complete = True
                pending = self.prepare([access.target], MAX_SAVED_BYTES, command="")
            elif access.kind in ("run", "external") and not read_only(access):
                planned = writes(access)
                complete = planned.complete
                pending = self.prepare(planned.files, MAX_COMMAND_BYTES, command=call.id)
            else:
                return await tool.run(call)
            if not pending or not complete:
                self.note_effect(tool.title(call))
            try:
                return await tool.run(call)
            finally:
                self.finish(pending, tool.title(call))

        return replace(tool, run=run)

    def note_effect(self, title: str) -> None:
        """Record a call that rewinding cannot undo."""
        self.append(type="effect", what=clip(title, 400))

    def finish(self, pending: list[Change], title: str) -> None:
        """Record what a call did to the files that were saved for it."""
        done = [self.changed(change) for change in pending]
        for change in done:
            self.written[change.path] = change
        by_command = any(change.command for change in done)
        unsavable = any(change.after == OTHER for change in done)
        if by_command and (unsavable or done == pending):
            self.note_effect(title)  # it made a folder, or has yet to do its work in the background

    def prepare(self, targets: Sequence[str], room: int, command: str) -> list[Change]:
        """Save all of these files or none: half of a `mv`, undone, would lose the file."""
        paths = list(dict.fromkeys(Path(os.path.realpath(each)) for each in targets))
        for path in paths:
            self.written.pop(path, None)
        if obstacle(paths, room, self.keys):
            return []
        pending = []
        for path in paths:
            mode = stat.S_IMODE(path.stat().st_mode) if os.path.exists(path) else 0
            now = self.store(path)
            if now == OTHER:
                return []
            pending.append(Change(path, before=now, after=now, mode=mode, command=command))
        return pending

    def changed(self, last: Change) -> Change:
        """Record what has become of a file since `last`."""
        now = state(last.path)
        if now not in (last.after, OTHER):
            fields = {"path": str(last.path), "before": last.after, "after": now, "mode": last.mode}
            self.append(type="change", command=last.command, **fields)
        return replace(last, after=now)

    def settle(self, path: Path) -> None:
        """What a hook has done to a file that was just written counts as part of that write."""
        last = self.written.pop(path, None)
        if last:
            self.changed(last)

    def store(self, path: Path) -> str:
        digest = state(path)
        if digest not in (ABSENT, OTHER) and not (self.folder / digest).exists():
            copy(path, self.folder / digest)
        return digest

    def append(self, **record: object) -> None:
        line = b"\n" + json.dumps({"version": VERSION, **record}).encode()  # never joins a torn line
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self.folder / "log.jsonl", "ab", opener=private) as log:
                log.write(line)
        except OSError as error:
            raise OSError(f"no checkpoint can be saved in {self.folder}: {error.strerror}") from error

    def points(self) -> list[Point]:
        return read_points(self.folder)


def records(folder: Path) -> Iterator[Json]:
    log = folder / "log.jsonl"
    if not log.exists():
        return
    for line in log.read_bytes().splitlines():
        with suppress(ValueError):  # a lost change shows up as an edit that someone else made
            yield json.loads(line)


def read_points(folder: Path) -> list[Point]:
    """Oldest first. The user knows them by number, from 1."""
    points: list[Point] = []
    for record in records(folder):
        match record:
            case {"version": int(version)} if version > VERSION:
                raise ValueError("A newer Minicoder saved these checkpoints. Upgrade to use them.")
            case {"type": "prompt", "prompt": str(prompt), "offset": int(offset)}:
                points.append(Point(prompt, offset))
            case {"type": "change", "path": path, "before": old, "after": new, "mode": mode} if points:
                points[-1].changes.append(Change(Path(path), old, new, mode, record.get("command", "")))
            case {"type": "effect", "what": str(what)} if points:
                points[-1].effects.append(what)
            case {"type": "steering", "words": str(words)} if points:
                points[-1].steering.append(words)
            case {"type": "rewound", "keep": int(count)}:  # so many prompts remain
                del points[count:]
    return points


def copy(path: Path, to: Path) -> None:
    """Only its owner can read the copy."""
    to.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    save(to, path.read_bytes())
    to.chmod(0o600)


def state(path: Path) -> str:
    if path.resolve() != path:  # a link has appeared, and it could lead anywhere
        return OTHER
    if not path.exists():
        return ABSENT
    if not path.is_file() or path.stat().st_size > MAX_SAVED_BYTES or not os.access(path, os.R_OK):
        return OTHER
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
