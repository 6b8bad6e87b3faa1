"""How far two runs of lines agree."""

from collections.abc import Iterable


def same_at_start(old: Iterable[object], new: Iterable[object]) -> int:
    count = 0
    for old_line, new_line in zip(old, new, strict=False):
        if old_line != new_line:
            break
        count += 1
    return count
