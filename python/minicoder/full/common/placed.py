"""A Bash call that carries its folder, so that it is judged, checkpointed and run in the same one."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from minicoder.tool import Access, Call


@dataclass(frozen=True, kw_only=True)
class PlacedCall(Call):
    folder: Path


class AsideCall(PlacedCall):
    """One that the model did not make, such as a skill's. Its `cd` does not last."""


@dataclass(frozen=True, kw_only=True)
class PlacedAccess(Access):
    folder: Path


def place(call: Call, folder: Path) -> PlacedCall:
    return PlacedCall(call.id, call.name, call.input, call.verdict, folder=folder)


def folder_of(subject: Call | Access, root: Path) -> Path:
    if isinstance(subject, PlacedCall | PlacedAccess):
        return subject.folder
    return root


def from_root(line: str, folder: Path, root: Path) -> str:
    """The line as it would be typed in the project folder. A yes to `rm *` is a yes for one folder."""
    if folder == root:
        return line
    return f"cd {shlex.quote(folder.relative_to(root).as_posix())} && {line.strip()}"
