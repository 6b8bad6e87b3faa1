"""What the model has seen of a file. Edit needs the file to be the same; Write, every line of it too."""

import hashlib
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

from minicoder.full.common.early_reads import Undo, undoing_lost_reads
from minicoder.full.tools.diffs import kept_runs
from minicoder.model import Model

MAX_KEPT_BYTES = 200_000
MAX_FOLLOWED_BYTES = 1_000_000  # past this, an edit forgets which lines of a part-read file were shown
UNSEEN = b"\0"
SHOWN = b"\1"


@dataclass(frozen=True)
class Sight:
    fingerprint: bytes | str
    lines: bytes  # UNSEEN or SHOWN, for each line
    stale: bool = False  # someone else changed it, and the model was only sent the difference


class Seen:
    """One agent's knowledge of the files."""

    def __init__(self) -> None:
        self.sights: dict[Path, Sight] = {}  # by real path, with the latest last
        self.replying = False  # whether the calls come from a model's replies
        # Read during this reply, so the model has yet to get the lines. Each has what it knew before.
        self.unsent: dict[Path, Sight | None] = {}

    def begin_reply(self) -> Undo:
        self.replying = True
        self.unsent.clear()
        return self.forget_unsent

    def forget_unsent(self) -> None:
        for real, earlier in self.unsent.items():
            self.sights.pop(real, None)
            if earlier:
                self.sights[real] = earlier
        self.unsent.clear()

    def record(self, path: Path, sight: Sight) -> None:
        real = path.resolve()
        self.sights.pop(real, None)
        self.sights[real] = sight

    def record_read(self, path: Path, now: Sight, line_numbers: list[int]) -> None:
        real = path.resolve()
        earlier = self.sights.pop(real, None)
        sight = after_read(earlier, now, line_numbers)
        if self.replying and sight != earlier:
            self.unsent.setdefault(real, earlier)
        self.sights[real] = sight

    def require_unchanged(self, path: Path, data: bytes) -> Sight:
        sight = self.sights.get(path.resolve())
        if sight is None:
            raise ValueError(f"Read {path} before you change it.")
        if sight.fingerprint != fingerprint(data):
            raise ValueError(f"{path} has changed since you read it. Read it again.")
        return sight

    def require_whole(self, path: Path, sight: Sight) -> None:
        if sight.stale:
            raise ValueError(f"{path} has changed since you read it. Read it again, or use Edit.")
        if UNSEEN in sight.lines:
            count = sight.lines.count(UNSEEN)
            first = sight.lines.index(UNSEEN) + 1
            raise ValueError(
                f"Write would replace all of {path}, but you have not seen {count} of its {len(sight.lines)} "
                f"lines. Use Edit, or read on with offset={first}. A line that Read cuts stays unseen."
            )
        if path.resolve() in self.unsent:
            raise ValueError(
                f"You wrote this before you saw what {path} holds. "
                "Look at the Read's result, and Write again if nothing would be lost."
            )

    def clear(self) -> None:
        self.sights.clear()
        self.unsent.clear()


def delivering_reads(model: Model, seen: Seen) -> Model:
    """A Read's result reaches the model only with the next request. Until then, it allows no Write."""
    return undoing_lost_reads(model, seen.begin_reply)


def fingerprint(data: bytes) -> bytes | str:
    """The content, or a large file's hash. Not a timestamp: `touch` changes nothing that matters."""
    if len(data) <= MAX_KEPT_BYTES:
        return data
    return hashlib.sha256(data).hexdigest()


def count_lines(data: bytes) -> int:
    count = data.count(b"\n")
    if b"\r" in data:  # to look is far quicker than to count
        count += data.count(b"\r") - data.count(b"\r\n")
    if data.removeprefix(BOM_UTF8) and not data.endswith((b"\n", b"\r")):
        count += 1
    return count


def first_sight(data: bytes, mark: bytes = UNSEEN) -> Sight:
    return Sight(fingerprint(data), mark * count_lines(data))


def after_read(earlier: Sight | None, now: Sight, numbers: list[int]) -> Sight:
    """Pages add up, as long as the file stays the same."""
    if earlier and earlier.fingerprint == now.fingerprint:
        now = earlier
    lines = bytearray(now.lines)
    for number in numbers:
        lines[number - 1 : number] = SHOWN
    return Sight(now.fingerprint, bytes(lines))


def after_edit(earlier: Sight, before: bytes, after: bytes) -> Sight:
    """Lines that were unseen stay so, wherever the edit has moved them."""
    if UNSEEN not in earlier.lines:
        return first_sight(after, SHOWN)
    if len(before) > MAX_FOLLOWED_BYTES:
        return first_sight(after)
    lines = bytearray()
    old_start = 0
    for old_at, new_at, size in kept_runs(before.splitlines(), after.splitlines()):
        # An edit may match a few words of a line whose rest was never shown.
        replaced = UNSEEN if UNSEEN in earlier.lines[old_start:old_at] else SHOWN
        lines += replaced * (new_at - len(lines))
        lines += earlier.lines[old_at : old_at + size]
        old_start = old_at + size
    return Sight(fingerprint(after), bytes(lines), earlier.stale)


def after_report(data: bytes) -> Sight:
    """The model may have composed a Write before the difference reached it, so only Edit may follow."""
    return Sight(fingerprint(data), UNSEEN * count_lines(data), stale=True)
