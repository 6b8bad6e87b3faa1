"""The manifest: which chapters there are, and what each needs."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

COURSE = Path(__file__).resolve().parent
ROOT = COURSE.parent
IN_CHECKOUT = not (COURSE / "steps").is_dir()  # a wheel carries the chapters inside this package
STEPS = ROOT / "steps" if IN_CHECKOUT else COURSE / "steps"
PACKAGE = ROOT / "python" / "minicoder" if IN_CHECKOUT else ROOT / "minicoder"


def source_paths(folder: Path) -> list[Path]:
    """The files of a chapter's agent. A name with a dot in front is an editor's or a file system's."""
    return [folder / "main.py", *sorted(folder.glob("minicoder/**/[!.]*.py"))]


@dataclass(frozen=True)
class Chapter:
    number: int
    folder: Path
    title: str
    summary: str
    needs: tuple[str, ...]

    @property
    def main(self) -> Path:
        return self.folder / "main.py"

    @property
    def page(self) -> str:
        """From the top of the repository."""
        return f"docs/chapters/{self.folder.name.replace('_', '-')}.md"

    def sources(self) -> dict[str, str]:
        """The code as it is on disk now, a reader's edits included."""
        paths = source_paths(self.folder)
        return {path.relative_to(self.folder).as_posix(): path.read_text("utf-8-sig") for path in paths}


@cache
def chapters() -> list[Chapter]:
    found: list[Chapter] = []
    needs: tuple[str, ...] = ()
    manifest = tomllib.loads((COURSE / "chapters.toml").read_text("utf-8"))
    for number, entry in enumerate(manifest["chapter"], 1):
        folder = STEPS / entry["folder"]
        needs += tuple(entry.get("needs", ()))
        found.append(Chapter(number, folder, entry["title"], entry["summary"], needs))
    return found


def chapter(number: int | str) -> Chapter:
    if not str(number).isdecimal() or not 1 <= int(number) <= len(chapters()):
        raise ValueError(f"There is no chapter {number}. They run from 1 to {len(chapters())}.")
    return chapters()[int(number) - 1]
