"""A unified diff, in time that grows with the file and no faster.

difflib alone may search the whole file again for each change. So we first cut both sides at landmarks,
lines that each has exactly once, and give difflib only the short stretches between them.
"""

from bisect import bisect_left
from collections import Counter
from difflib import Match, SequenceMatcher

from minicoder.full.common.same_lines import same_at_start

MAX_SEARCHED_LINES = 60  # in a stretch that difflib gets
CONTEXT_LINES = 2

Lines = list[bytes]


def diff(before: bytes, after: bytes) -> str:
    old = before.splitlines()
    new = after.splitlines()
    rows = []
    for hunk in Matcher(old, new).get_grouped_opcodes(CONTEXT_LINES):
        _, old_first, _, new_first, _ = hunk[0]
        _, _, old_last, _, new_last = hunk[-1]
        rows.append(f"@@ -{span(old_first, old_last)} +{span(new_first, new_last)} @@".encode())
        for kind, old_start, old_end, new_start, new_end in hunk:
            if kind == "equal":
                rows += [b" " + line for line in old[old_start:old_end]]
            else:
                rows += [b"-" + line for line in old[old_start:old_end]]
                rows += [b"+" + line for line in new[new_start:new_end]]
    return b"\n".join(rows).decode(errors="replace")


def span(start: int, end: int) -> str:
    if end == start:
        return f"{start},0"
    if end == start + 1:
        return str(end)
    return f"{start + 1},{end - start}"


class Matcher(SequenceMatcher[bytes]):
    """difflib's grouping into hunks, on our own matches."""

    def __init__(self, old: Lines, new: Lines) -> None:
        super().__init__(None, [], [])  # given the lines, it would index them for its own search
        self.blocks = kept_runs(old, new)

    def get_matching_blocks(self) -> list[Match]:
        return self.blocks


def kept_runs(old: Lines, new: Lines) -> list[Match]:
    """Each run of lines that stay: its start in `old` and in `new`, and its size. The last is empty."""
    head, tail = same_at_ends(old, new)  # after most edits, that is nearly all of the file
    old_end = len(old) - tail
    new_end = len(new) - tail
    runs = []
    old_start = new_start = 0
    size = head
    for old_at, new_at in kept_lines(old[head:old_end], new[head:new_end]):
        if head + old_at != old_start + size or head + new_at != new_start + size:
            runs.append(Match(old_start, new_start, size))
            old_start = head + old_at
            new_start = head + new_at
            size = 0
        size += 1
    runs += [Match(old_start, new_start, size), Match(old_end, new_end, tail)]
    return [*(run for run in runs if run.size), Match(len(old), len(new), 0)]


def kept_lines(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """Where each line that stays is in `old`, and where in `new`."""
    kept = []
    old_start = new_start = 0
    for old_end, new_end in [*landmarks(old, new), (len(old), len(new))]:
        if old_start < old_end and new_start < new_end:
            for old_at, new_at in kept_in_stretch(old[old_start:old_end], new[new_start:new_end]):
                kept.append((old_start + old_at, new_start + new_at))
        kept.append((old_end, new_end))
        old_start = old_end + 1
        new_start = new_end + 1
    return kept[:-1]  # the last is the end of the file, not a line


def landmarks(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """The longest run of them that is in the same order on both sides, found by patience sorting."""
    in_old = Counter(old)
    in_new = Counter(new)
    place_in_old = {}
    for old_at, line in enumerate(old):
        if in_old[line] == 1 and in_new[line] == 1:
            place_in_old[line] = old_at
    ends: list[int] = []  # ends[n] is the earliest place in `old` where a run of n + 1 can end
    previous: dict[int, int] = {}  # the landmark before each one in its run, or -1
    place_in_new = {}
    for new_at, line in enumerate(new):
        if line in place_in_old:
            old_at = place_in_old[line]
            length = bisect_left(ends, old_at)
            if length == len(ends):
                ends.append(old_at)
            else:
                ends[length] = old_at
            previous[old_at] = ends[length - 1] if length else -1
            place_in_new[old_at] = new_at
    run = []
    old_at = ends[-1] if ends else -1
    while old_at != -1:
        run.append((old_at, place_in_new[old_at]))
        old_at = previous[old_at]
    return run[::-1]


def kept_in_stretch(old: Lines, new: Lines) -> list[tuple[int, int]]:
    head, tail = same_at_ends(old, new)
    old_end = len(old) - tail
    new_end = len(new) - tail
    kept = [(at, at) for at in range(head)]
    both_have_a_middle = head < min(old_end, new_end)
    if both_have_a_middle and max(old_end, new_end) - head <= MAX_SEARCHED_LINES:
        matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end])
        for block in matcher.get_matching_blocks():
            for step in range(block.size):
                kept.append((head + block.a + step, head + block.b + step))
    elif old_end == new_end:  # too long to search, but its lines may have changed in place
        kept += [(at, at) for at in range(head, old_end) if old[at] == new[at]]
    return kept + [(old_end + step, new_end + step) for step in range(tail)]


def same_at_ends(old: Lines, new: Lines) -> tuple[int, int]:
    """How many lines are the same at the start, and how many of the rest at the end."""
    head = same_at_start(old, new)
    return head, same_at_start(old[head:][::-1], new[head:][::-1])
