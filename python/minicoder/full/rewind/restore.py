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
OVERWRITE, KEEP, CANCEL = "Restore them too", "Leave them as they are", "Cancel"


@dataclass(frozen=True)
class Rewound:
    report: str
    prompt: str | None = None  # the prompt that was taken back; None if the conversation is unchanged
    left: Sequence[str] = ()  # the report's lines about what is not undone


async def rewind(saved: Checkpoints, ask: Ask, number: str = "") -> Rewound:
    """Go back to just before a prompt: the one with this number, or else the one that the user picks."""
    if not (points := saved.points()):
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
    kept = to_keep(files, approved)
    left = [*(f"Left {path} as it is." for path in kept), *lasting(undone)]
    lines, whole = restore(saved.folder, [each[0] for path, each in files.items() if path not in kept])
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
        kept += [p for p in files if p not in kept and any(each.command in commands for each in files[p])]
    return kept


def restore(folder: Path, first_changes: Sequence[Change]) -> tuple[list[str], bool]:
    """A report, and whether every file could be put back."""
    lines, whole = [], True
    copies = folder / f"overwritten-{time.time_ns()}"
    for index, change in enumerate(first_changes, 1):
        try:
            if state(change.path) != change.before:
                lines.append(put_back(folder, change, copies / f"{index}-{change.path.name[-60:]}"))
        except OSError as error:
            lines.append(f"Could not restore {change.path}: {error}")
            whole = False
    if copies.exists():
        lines.append(f"Copies of what was replaced are in {copies}")
    return lines, whole


def put_back(folder: Path, change: Change, backup: Path) -> str:
    path, saved = change.path, folder.resolve() / change.before
    if state(path) == OTHER:
        raise OSError("it is now a link, a folder or too large to copy")
    if change.before != ABSENT and state(saved) != change.before:
        raise OSError("its saved copy is missing or damaged")
    if path.exists():
        copy(path, backup)
    if change.before == ABSENT:
        path.unlink()
        return f"Removed {path}"
    if was_gone := not path.exists():  # `save` keeps the mode that it finds
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    if was_gone or stat.S_IMODE(path.stat().st_mode) & ~change.mode & 0o066:  # a `mv` brings its own mode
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
