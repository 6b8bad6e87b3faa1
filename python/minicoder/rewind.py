"""Take files and conversation back to an earlier prompt. It knows which calls write, and nothing of git.

A folder holds `log.jsonl`, only ever appended, and each saved version of a file under its SHA-256.
"""

import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from minicoder.atomic import save
from minicoder.folders import private
from minicoder.history import without_thinking
from minicoder.messages import Json
from minicoder.process import clip
from minicoder.question import Ask, Question
from minicoder.tool import Access, Call, Result, Tool
from minicoder.transcript import Transcript, replay

VERSION = 1
MAX_SAVED_BYTES = 256_000_000
MAX_LISTED = 20
ABSENT, OTHER = "absent", "other"  # in place of a hash: no file, or nothing that can be saved
OVERWRITE, KEEP, CANCEL = "Restore them too", "Leave them as they are", "Cancel"


@dataclass(frozen=True)
class Change:
    path: Path
    before: str
    after: str
    mode: int


@dataclass(frozen=True)
class Point:
    """A prompt, and what was done between it and the next."""

    prompt: str
    offset: int  # the transcript's size in bytes when the prompt was sent
    changes: list[Change] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    steering: list[str] = field(default_factory=list)  # what the user added while the agent worked


@dataclass(frozen=True)
class Rewound:
    report: str
    prompt: str | None = None  # the prompt that was taken back; None if the conversation is unchanged
    left: Sequence[str] = ()  # the report's lines about what is not undone


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    transcript: Transcript
    keys: Sequence[str] = field(default=(), repr=False)  # a file that holds one is never copied here
    also: Sequence[Path] = ()  # the agent's own folders, where a change does not count as a write
    written: dict[str, Change] = field(default_factory=dict)  # the latest write to each target

    def mark(self, prompt: str) -> None:
        """Call this before the prompt joins the history."""
        path = self.transcript.path
        self.append(type="prompt", prompt=prompt, offset=path.stat().st_size if path.exists() else 0)

    def steered(self, words: str) -> None:
        self.append(type="steering", words=words)

    def watched(self, tool: Tool, read_only: Callable[[Access], bool]) -> Tool:
        """The same tool, but what it writes can be undone, and what cannot be undone is noted."""

        async def run(call: Call) -> Result:
            access = tool.access(call)
            own = access.kind in ("internal", "external") and Path(access.target).parent in self.also
            if access.kind != "write" and not own:
                if access.kind in ("run", "external") and not read_only(access):
                    self.append(type="effect", what=clip(tool.title(call), 400))
                return await tool.run(call)
            path = Path(access.target).resolve()
            if ".git" in path.parts or (before := self.store(path)) == OTHER:
                self.append(type="effect", what=f"{tool.name}({path})")
                return await tool.run(call)
            mode = 0 if before == ABSENT else stat.S_IMODE(path.stat().st_mode)
            try:
                return await tool.run(call)
            finally:
                self.written[access.target] = self.changed(path, before, mode)

        return replace(tool, run=run)

    def changed(self, path: Path, before: str, mode: int) -> Change:
        if (after := state(path)) != before:
            self.append(type="change", path=str(path), before=before, after=after, mode=mode)
        return Change(path, before, after, mode)

    def settle(self, target: str) -> None:
        """What a hook has done to a file that was just written counts as part of that write."""
        if last := self.written.pop(target, None):
            self.changed(last.path, last.after, last.mode)

    def store(self, path: Path) -> str:
        digest = state(path)
        if digest not in (ABSENT, OTHER) and not (self.folder / digest).exists():
            if any(key.encode() in path.read_bytes() for key in self.keys):
                return OTHER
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

    async def rewind(self, ask: Ask, number: str = "") -> Rewound:
        """Go back to just before a prompt: the one with this number, or else the one that the user picks."""
        if not (points := self.points()):
            return Rewound("There is no prompt to go back to.")
        number = number.strip() or await pick(ask, points)
        if not number:
            return Rewound("Nothing was changed.")
        if number not in map(str, range(1, len(points) + 1)):
            return Rewound(f"There is no prompt {number}. Choose from 1 to {len(points)}.")
        undone = points[int(number) - 1 :]
        files = by_file(undone)
        approved = await confirm(ask, [path for path, changes in files.items() if disturbed(changes)])
        if approved is None:
            return Rewound("Nothing was changed.")
        lines, whole = self.restore(files, approved)
        if not whole:
            return Rewound("\n".join([*lines, "The conversation is unchanged, so you can try again."]))
        self.take_back(undone[0].offset)
        self.append(type="rewound", keep=int(number) - 1)
        report = [f"Went back to before prompt {number}.", *lines, *lasting(undone)]
        left = [line for line in lines if line.startswith("Left ")] + lasting(undone)
        return Rewound("\n".join(report), undone[0].prompt, left)

    def restore(self, files: dict[Path, list[Change]], approved: Sequence[Path]) -> tuple[list[str], bool]:
        """A report, and whether every file could be put back."""
        lines, whole = [], True
        copies = self.folder / f"overwritten-{time.time_ns()}"
        for index, (path, changes) in enumerate(files.items(), 1):
            try:
                if path not in approved and disturbed(changes):  # perhaps while the question was open
                    lines.append(f"Left {path} as it is.")
                elif state(path) != changes[0].before:
                    lines.append(self.put_back(changes[0], copies / f"{index}-{path.name[-60:]}"))
            except OSError as error:
                lines.append(f"Could not restore {path}: {error}")
                whole = False
        if copies.exists():
            lines.append(f"Copies of what was replaced are in {copies}")
        return lines, whole

    def put_back(self, change: Change, backup: Path) -> str:
        path, saved = change.path, self.folder.resolve() / change.before
        if state(path) == OTHER:
            raise OSError("it is now a link, a folder or too large to copy")
        if change.before != ABSENT and state(saved) != change.before:
            raise OSError("its saved copy is missing or damaged")
        if path.exists():
            copy(path, backup)
        if change.before == ABSENT:
            path.unlink()
            return f"Removed {path}"
        if not path.exists():  # `save` keeps the mode that it finds
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(change.mode | stat.S_IWUSR)
        save(path, saved.read_bytes())
        return f"Restored {path}"

    def take_back(self, offset: int) -> None:
        """The transcript is append-only, so its start still tells the past, whatever was compacted since."""
        past = self.transcript.path.read_bytes()[:offset] if offset else b""
        header, history = replay(past.splitlines(), lambda _: None)
        messages = history.messages
        if header.get("model") != self.transcript.model:
            messages = without_thinking(messages)
        self.transcript.history.rewrite(messages)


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
                points[-1].changes.append(Change(Path(path), old, new, mode))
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


def by_file(points: Sequence[Point]) -> dict[Path, list[Change]]:
    files: dict[Path, list[Change]] = {}
    for point in points:
        for change in point.changes:
            files.setdefault(change.path, []).append(change)
    return files


def disturbed(changes: Sequence[Change]) -> bool:
    """Whether restoring would lose what someone else did to a file, after or between the agent's changes."""
    now = state(changes[0].path)
    between = any(one.after != following.before for one, following in pairwise(changes))
    return now != changes[0].before and (between or now != changes[-1].after)


async def pick(ask: Ask, points: Sequence[Point]) -> str:
    """Newest first, so the menu's own numbers count back. Those beyond it are reached by `/rewind N`."""
    labels = {f"{' '.join(each.prompt.split())[:70]} (#{n})": str(n) for n, each in enumerate(points, 1)}
    options = tuple(reversed(labels))[:MAX_LISTED]
    hint = "For an older one, type #NUMBER." if len(points) > MAX_LISTED else ""
    answer = await ask(Question("Go back to before which prompt?", hint, options))
    return labels[answer.chosen[0]] if answer.chosen else answer.text.strip().removeprefix("#")


async def confirm(ask: Ask, edited: list[Path]) -> list[Path] | None:
    """The edited files that may be overwritten, or None to cancel."""
    if not edited:
        return []
    title = "You, or a command, also changed these files. Restoring drops those edits, but keeps a copy."
    answer = await ask(Question(title, "\n".join(map(str, edited)), (OVERWRITE, KEEP, CANCEL)))
    if OVERWRITE in answer.chosen:
        return edited
    return [] if KEEP in answer.chosen else None


def lasting(points: Sequence[Point]) -> list[str]:
    effects = list(dict.fromkeys(" ".join(each.split()) for point in points for each in point.effects))
    if len(effects) > MAX_LISTED:
        effects[MAX_LISTED:] = [f"and {len(effects) - MAX_LISTED} more"]
    return ["Whatever these calls did is not undone:", *(f"  {each}" for each in effects)] if effects else []
