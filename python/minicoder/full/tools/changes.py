"""Tell the model what a formatter, a command or the user did to files that it has seen.

Once it has been shown the difference, it may Edit such a file without reading it all again.
Write still needs a Read: the change may be the user's, saved while a hook or the model was at work.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from minicoder.full.common.encoding import to_utf8
from minicoder.full.tools.diffs import diff
from minicoder.full.tools.files import load
from minicoder.full.tools.seen import MAX_KEPT_BYTES, Seen, after_report

MAX_FOLLOWED_FILES = 20  # the latest that were read or written
MAX_MOVED_LINES = 400
MAX_REPORT_CHARS = 8_000  # past this, it names a file and leaves the model to read it


@dataclass
class Changes:
    """One agent's. A change that this misses is still caught by Write and Edit, which compare content."""

    showable: Callable[[Path], bool] = lambda _: False
    seen: Seen = field(default_factory=dict)  # shared with the file tools
    stamps: dict[Path, object] = field(default_factory=dict)  # at the last look: a change is told once

    def report(self, paths: Iterable[Path] = ()) -> str:
        report = ""
        for path in paths or list(islice(reversed(self.seen), MAX_FOLLOWED_FILES)):
            report += self.about(path, MAX_REPORT_CHARS - len(report))
        return report.rstrip()

    def about(self, path: Path, room: int) -> str:
        sight, now = self.seen.get(path), stamp(path)
        before = sight.fingerprint if sight else None
        if not isinstance(before, bytes) or self.stamps.get(path, ()) == now:
            return ""
        self.stamps[path] = now
        with suppress(OSError, ValueError):
            if now and now[1] <= MAX_KEPT_BYTES:
                after = to_utf8(load(path))
                if after == before:
                    return ""
                allowed = path.resolve() == path and self.showable(path)  # a new link could lead anywhere
                if allowed and 0 < len(lines := whole_diff(before, after)) <= room:
                    self.seen[path] = after_report(after)
                    return f"{path} has changed since you saw it:\n{lines}\n"
        return f"{path} has {'changed' if now else 'gone'} since you saw it.\n"


def whole_diff(before: bytes, after: bytes) -> str:
    """Nothing, if a diff would be too long to send or would not tell all."""
    moved = set(before.splitlines()) ^ set(after.splitlines())
    if len(moved) > MAX_MOVED_LINES:
        return ""
    lines = diff(before, after)
    return "" if "\ufffd" in lines else lines


def stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (found := path.stat()).st_mtime_ns, found.st_size
    return None
