"""Go back to a checkpoint, without losing anyone else's work."""

import stat
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from minicoder.full.common.atomic import save
from minicoder.full.common.transcript import Transcript, replay
from minicoder.full.rewind.checkpoints import ABSENT, OTHER, Change, Checkpoints, Point, copy, state
from minicoder.history import without_thinking
from minicoder.question import Ask, Question

MAX_LISTED = 20
OVERWRITE = "Restore them too"
KEEP = "Leave them as they are"
CANCEL = "Cancel"
SHARED = stat.S_IRGRP | stat.S_IWGRP | stat.S_IROTH | stat.S_IWOTH  # others may read or write


@dataclass(frozen=True)
class Rewound:
    report: str
    prompt: str | None = None  # the prompt that was taken back; None if the conversation is unchanged
    left: Sequence[str] = ()  # the report's lines about what is not undone


async def rewind(saved: Checkpoints, ask: Ask, number: str = "") -> Rewound:
    """Go back to just before a prompt: the one with this number, or else the one that the user picks."""
    points = saved.points()
    if not points:
        return Rewound("There is no prompt to go back to.")
    number = number.strip() or await pick(ask, points)
    if not number:
        return Rewound("Nothing was changed.")
    numbers = [str(each) for each in range(1, len(points) + 1)]
    if number not in numbers:
        return Rewound(f"There is no prompt {number}. Choose from 1 to {len(points)}.")
    undone = points[int(number) - 1 :]
    files = by_file(undone)
    edited = [path for path, changes in files.items() if disturbed(changes)]
    approved = await confirm(ask, edited)
    if approved is None:
        return Rewound("Nothing was changed.")
    kept = to_keep(files, approved)
    left = [f"Left {path} as it is." for path in kept] + lasting(undone)
    first_changes = [changes[0] for path, changes in files.items() if path not in kept]
    lines, whole = restore(saved.folder, first_changes)
    if not whole:
        return Rewound("\n".join([*lines, "The conversation is unchanged, so you can try again."]))
    take_back(saved.transcript, undone[0].offset)
    saved.append(type="rewound", keep=int(number) - 1)
    report = [f"Went back to before prompt {number}.", *lines, *left]
    return Rewound("\n".join(report), undone[0].prompt, left)


def to_keep(files: dict[Path, list[Change]], approved: Sequence[Path]) -> list[Path]:
    """What someone else has edited, perhaps while the question was open, and the other end of a `mv`."""
    kept = [path for path, changes in files.items() if path not in approved and disturbed(changes)]
    for path in kept:  # it grows as we go
        commands = {change.command for change in files[path]} - {""}
        for other, changes in files.items():
            if other not in kept and any(change.command in commands for change in changes):
                kept.append(other)
    return kept


def restore(folder: Path, first_changes: Sequence[Change]) -> tuple[list[str], bool]:
    """A report, and whether every file could be put back."""
    lines = []
    whole = True
    copies = folder / f"overwritten-{time.time_ns()}"
    for index, change in enumerate(first_changes, 1):
        try:
            if state(change.path) != change.before:
                backup = copies / f"{index}-{change.path.name[-60:]}"
                lines.append(put_back(folder, change, backup))
        except OSError as error:
            lines.append(f"Could not restore {change.path}: {error}")
            whole = False
    if copies.exists():
        lines.append(f"Copies of what was replaced are in {copies}")
    return lines, whole


def put_back(folder: Path, change: Change, backup: Path) -> str:
    path = change.path
    saved = folder.resolve() / change.before
    if state(path) == OTHER:
        raise OSError("it is now a link, a folder or too large to copy")
    if change.before != ABSENT and state(saved) != change.before:
        raise OSError("its saved copy is missing or damaged")
    if path.exists():
        copy(path, backup)
    if change.before == ABSENT:
        path.unlink()
        return f"Removed {path}"
    was_gone = not path.exists()
    if was_gone:  # `save` keeps the mode that it finds
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    newly_shared = path.stat().st_mode & SHARED & ~change.mode  # a `mv` brings its own mode
    if was_gone or newly_shared:
        path.chmod(change.mode | stat.S_IWUSR)
    save(path, saved.read_bytes())
    return f"Restored {path}"


def take_back(transcript: Transcript, offset: int) -> None:
    """The transcript is append-only, so its start still tells the past, whatever was compacted since."""
    past = transcript.path.read_bytes()[:offset] if offset else b""
    header, history = replay(past.splitlines(), lambda _: None)
    messages = history.messages
    if header.get("model") != transcript.model:
        messages = without_thinking(messages)
    transcript.history.rewrite(messages)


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
    labels = {}
    for number, point in enumerate(points, 1):
        one_line = " ".join(point.prompt.split())
        labels[f"{one_line[:70]} (#{number})"] = str(number)
    options = tuple(reversed(labels))[:MAX_LISTED]
    hint = "For an older one, type #NUMBER." if len(points) > MAX_LISTED else ""
    answer = await ask(Question("Go back to before which prompt?", hint, options))
    if answer.chosen:
        return labels[answer.chosen[0]]
    return answer.text.strip().removeprefix("#")


async def confirm(ask: Ask, edited: list[Path]) -> list[Path] | None:
    """The edited files that may be overwritten, or None to cancel."""
    if not edited:
        return []
    title = "You, or a command, also changed these files. Restoring drops those edits, but keeps a copy."
    answer = await ask(Question(title, "\n".join(map(str, edited)), (OVERWRITE, KEEP, CANCEL)))
    if OVERWRITE in answer.chosen:
        return edited
    if KEEP in answer.chosen:
        return []
    return None


def lasting(points: Sequence[Point]) -> list[str]:
    """The report's lines about the calls that cannot be undone."""
    titles = []
    for point in points:
        titles += [" ".join(effect.split()) for effect in point.effects]
    effects = list(dict.fromkeys(titles))
    if not effects:
        return []
    lines = ["Whatever these calls did is not undone:"]
    lines += [f"  {effect}" for effect in effects[:MAX_LISTED]]
    if len(effects) > MAX_LISTED:
        lines.append(f"  and {len(effects) - MAX_LISTED} more")
    return lines
