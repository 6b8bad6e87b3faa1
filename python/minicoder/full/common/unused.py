"""Something in the user's set-up that was found and is not used. /status lists them all."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Unused:
    source: Path | str  # the file that it is in, if there is one
    words: str  # what it is, and why it is not used
    urgent: bool = False  # it is also said at the start, as anything about a guard must be

    def __str__(self) -> str:
        return f"{self.source}: {self.words}"


Report = Callable[[Unused], None]


def unreported(unused: Unused) -> None:
    """For a file that is being read a second time."""


def left_out(path: Path, error: Exception) -> Unused:
    cause = str(error).removeprefix(f"{path}: ").removesuffix(".")
    return Unused(path, f"the whole file: {cause}")
