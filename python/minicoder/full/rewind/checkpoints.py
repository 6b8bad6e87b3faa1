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
from functools import partial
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
ABSENT, OTHER = "absent", "other"  # in place of a hash: no file, or nothing that can be saved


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
        self.append(type="prompt", prompt=prompt, offset=path.stat().st_size if path.exists() else 0)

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
                pending = self.prepare([access.target], MAX_SAVED_BYTES, "")
            elif access.kind in ("run", "external") and not read_only(access):
                planned = writes(access)
                complete = planned.complete
                pending = self.prepare(planned.files, MAX_COMMAND_BYTES, call.id)
            else:
                return await tool.run(call)
            effect = partial(self.append, type="effect", what=clip(tool.title(call), 400))
            if not pending or not complete:
                effect()
            try:
                return await tool.run(call)
            finally:
                done = [self.changed(each) for each in pending]
                self.written.update({each.path: each for each in done})
                by_command = any(each.command for each in done)
                if by_command and (done == pending or any(each.after == OTHER for each in done)):
                    effect()  # it made a folder, or has yet to do its work in the background

        return replace(tool, run=run)

    def prepare(self, targets: Sequence[str], room: int, command: str) -> list[Change]:
        """Save all of these files or none: half of a `mv`, undone, would lose the file."""
        paths = list(dict.fromkeys(Path(os.path.realpath(each)) for each in targets))
        for path in paths:
            self.written.pop(path, None)
        if obstacle(paths, room, self.keys):
            return []
        found = {path: path.stat() for path in paths if os.path.exists(path)}
        modes = {path: stat.S_IMODE(each.st_mode) for path, each in found.items()}
        pending = [Change(path, now := self.store(path), now, modes.get(path, 0), command) for path in paths]
        return [] if any(each.before == OTHER for each in pending) else pending

    def changed(self, last: Change) -> Change:
        """Record what has become of a file since `last`."""
        if (now := state(last.path)) not in (last.after, OTHER):
            fields = {"path": str(last.path), "before": last.after, "after": now, "mode": last.mode}
            self.append(type="change", command=last.command, **fields)
        return replace(last, after=now)

    def settle(self, path: Path) -> None:
        """What a hook has done to a file that was just written counts as part of that write."""
        if last := self.written.pop(path, None):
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
    for line in log.read_bytes().splitlines() if log.exists() else []:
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
            case {"type": "rewound", "keep": int(count)}:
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
