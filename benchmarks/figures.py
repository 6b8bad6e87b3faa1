"""What every group shares: how hard to try, what a row is, and the rule that output must be real."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

Row = dict[str, str | float]


class Unproven(Exception):
    """The output that a figure stands for did not come back, so there is no figure."""


def require(words: str, output: bytes) -> None:
    if words.encode() not in output:
        raise Unproven(f"{words!r} is missing from the output, which ends with {output[-600:]!r}")


@dataclass(frozen=True)
class Effort:
    runs: int = 3
    scale: float = 1.0  # below 1 only to try the benchmarks themselves

    def size(self, full: int) -> int:
        return max(1, round(full * self.scale))

    def sizes(self, usual: int) -> tuple[int, int]:
        return self.size(usual), 10 * self.size(usual)

    def median(self, sample: Callable[[], float]) -> float:
        return statistics.median(sample() for _ in range(self.runs))


def beside(what: str, ms: float, reference: str, reference_ms: float) -> Row:
    return {"what": what, "ms": ms, "beside": reference, "its ms": reference_ms, "ratio": ms / reference_ms}
