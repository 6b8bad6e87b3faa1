"""Tell the model what a formatter, a command or the user did to files that it has seen.

Once it has been shown the difference, it may Edit such a file without reading it all again.
Write still needs a Read: the change may be the user's, saved while a hook or the model was at work.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from minicoder.full.common.encoding import to_utf8
from minicoder.full.tools.diffs import diff
from minicoder.full.tools.files import load
from minicoder.full.tools.notebook_file import is_notebook
from minicoder.full.tools.notebook_text import comparable
from minicoder.full.tools.seen import MAX_KEPT_BYTES, Seen, after_report

MAX_FOLLOWED_FILES = 20  # the latest that were read or written
MAX_MOVED_LINES = 400
MAX_REPORT_CHARS = 8_000  # past this, it names a file and leaves the model to read it


class Stamp(NamedTuple):
    modified_ns: int
    size: int


@dataclass
class Changes:
    """One agent's. A change that this misses is still caught by Write and Edit, which compare content."""

    showable: Callable[[Path], bool] = lambda _: False
    seen: Seen = field(default_factory=Seen)  # shared with the file tools
    stamps: dict[Path, Stamp | None] = field(default_factory=dict)  # at the last look: a change is told once

    def report(self, paths: Iterable[Path] = ()) -> str:
        """What has become of these files, or else of the latest that were seen."""
        if not paths:
            paths = list(islice(reversed(self.seen.sights), MAX_FOLLOWED_FILES))
        report = ""
        for path in paths:
            report += self.about(path, MAX_REPORT_CHARS - len(report))
        return report.rstrip()

    def about(self, path: Path, room: int) -> str:
        sight = self.seen.sights.get(path)
        if sight is None or not isinstance(sight.fingerprint, bytes):  # of a large file, we kept no copy
            return ""
        now = stamp(path)
        if path in self.stamps and self.stamps[path] == now:
            return ""
        self.stamps[path] = now
        if now is None:
            return f"{path} has gone since you saw it.\n"
        if now.size > MAX_KEPT_BYTES:
            return changed(path)
        try:
            return self.compare(path, sight.fingerprint, room)
        except (OSError, ValueError):
            return changed(path)

    def compare(self, path: Path, before: bytes, room: int) -> str:
        after = to_utf8(load(path))
        if after == before:
            return ""
        if path.resolve() != path or not self.showable(path):  # a new link could lead anywhere
            return changed(path)
        if is_notebook(path):
            lines = whole_diff(comparable(before), comparable(after))
        else:
            lines = whole_diff(before, after)
        if not lines or len(lines) > room:
            return changed(path)
        self.seen.sights[path] = after_report(after)
        return f"{path} has changed since you saw it:\n{lines}\n"


def changed(path: Path) -> str:
    return f"{path} has changed since you saw it.\n"


def whole_diff(before: bytes, after: bytes) -> str:
    """Nothing, if a diff would be too long to send or would not tell all."""
    moved = set(before.splitlines()) ^ set(after.splitlines())
    if len(moved) > MAX_MOVED_LINES:
        return ""
    lines = diff(before, after)
    return "" if "\ufffd" in lines else lines


def stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(status.st_mtime_ns, status.st_size)
