"""The manifest: which chapters there are, and where each of their files comes from."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

COURSE = Path(__file__).resolve().parent
ROOT = COURSE.parent
IN_CHECKOUT = not (COURSE / "steps").is_dir()  # a wheel carries the chapters inside this package
STEPS = ROOT / "steps" if IN_CHECKOUT else COURSE / "steps"
PACKAGE = ROOT / "python" / "minicoder" if IN_CHECKOUT else ROOT / "minicoder"


@dataclass(frozen=True)
class Chapter:
    number: int
    folder: Path
    title: str
    summary: str
    library: dict[str, Path]  # every file of its minicoder/, and the original that it is a copy of
    needs: tuple[str, ...]

    @property
    def main(self) -> Path:
        return self.folder / "main.py"

    def sources(self) -> dict[str, str]:
        """The code as it is on disk now, a reader's edits included."""
        paths = [self.main, *sorted(self.folder.glob("minicoder/**/*.py"))]
        return {path.relative_to(self.folder).as_posix(): path.read_text("utf-8-sig") for path in paths}


@cache
def chapters() -> list[Chapter]:
    found: list[Chapter] = []
    library: dict[str, Path] = {}
    needs: tuple[str, ...] = ()
    for number, entry in enumerate(
        tomllib.loads((COURSE / "chapters.toml").read_text("utf-8"))["chapter"], 1
    ):
        folder = STEPS / entry["folder"]
        library = library | {name: PACKAGE / name for name in entry.get("takes", ())}
        library |= {name: folder / "minicoder" / name for name in entry.get("drafts", ())}
        needs += tuple(entry.get("needs", ()))
        found.append(Chapter(number, folder, entry["title"], entry["summary"], library, needs))
    return found


def chapter(number: int | str) -> Chapter:
    if not str(number).isdecimal() or not 1 <= int(number) <= len(chapters()):
        raise ValueError(f"There is no chapter {number}. They run from 1 to {len(chapters())}.")
    return chapters()[int(number) - 1]
