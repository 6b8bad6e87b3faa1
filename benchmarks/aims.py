"""What we aim for in the race, and whether the figures get there."""

from collections.abc import Sequence

from benchmarks.figures import Row
from benchmarks.race import OURS

# The most that ours may be, as a multiple of the best peer's.
AIMS = {
    "start_ms": 1.5,
    "turn_ms": 0.5,
    "late_turn_ms": 0.5,
    "shell_ms": 0.5,
    "overlap_ms": 0.5,
    "rss_mb": 0.4,
}


def standing(race: Sequence[Row]) -> list[Row]:
    [ours] = [row for row in race if row["agent"] == "minicoder"]
    peers = [row for row in race if row["agent"] not in OURS]
    rows: list[Row] = []
    for figure, aim in AIMS.items():
        if figure not in ours:
            continue
        best, peer = min((float(row[figure]), str(row["agent"])) for row in peers)
        ratio = float(ours[figure]) / best
        met = "yes" if ratio <= aim else "no"
        rows.append({"figure": figure, "beside": peer, "ratio": ratio, "aim": aim, "met": met})
    return rows
