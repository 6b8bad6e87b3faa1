"""The line that a talk starts with."""

from pathlib import Path

from minicoder.full.common.version import VERSION
from minicoder.full.terminal.menu import exact


def start_line(root: Path) -> str:
    folder = root.absolute()
    if folder.is_relative_to(Path.home()):
        folder = "~" / folder.relative_to(Path.home())
    return exact(f"Minicoder {VERSION} in {folder}".replace("\n", "\\n"))
