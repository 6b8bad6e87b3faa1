"""What a page has to print, and how far it has come."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from course.book.snippets import GrowingFile, differences, growing
from course.book.typist import Lost, type_page
from course.chapters import PACKAGE, Chapter, chapters
from course.diff import sides


@dataclass(frozen=True)
class Leg:
    """One leg of the journey: from one version of the reader's folder to the next."""

    before: Mapping[str, str]
    after: Mapping[str, str]
    folder: Path  # where the finished files are

    def goal(self, typed: Mapping[str, str]) -> dict[str, str]:
        """A page may also have its reader type a script from beside main.py, such as a primer."""
        scripts = [name for name in typed if name not in self.before and (self.folder / name).is_file()]
        return {name: (self.folder / name).read_text("utf-8") for name in scripts} | dict(self.after)

    def unprinted(self, markdown: str) -> list[str]:
        try:
            typed = type_page(markdown, dict(self.before))
        except Lost as error:
            return [str(error)]
        return differences(typed, self.goal(typed))


def leg_of(chapter: Chapter) -> Leg:
    before, after = sides(str(chapter.number))
    return Leg(before, after, chapter.folder)


def last_step() -> Leg:
    """From the last chapter to the same files in the full agent."""
    before = chapters()[-1].sources()
    taught = [name for name in before if name != "main.py"]
    missing = [name for name in taught if not (PACKAGE.parent / name).is_file()]
    if missing:
        raise ValueError(f"The full agent lacks files of the last chapter: {', '.join(missing)}.")
    after = before | {name: (PACKAGE.parent / name).read_text("utf-8") for name in taught}
    return Leg(before, after, PACKAGE.parent)


class Manuscript:
    def __init__(self, leg: Leg) -> None:
        self.folder = leg.folder
        self.files = growing(leg.before, leg.after)

    def file(self, name: str) -> GrowingFile:
        for candidate in (name, f"minicoder/{name}"):
            if candidate in self.files:
                return self.files[candidate]
        if name.endswith(".py") and (self.folder / name).is_file():
            self.files[name] = GrowingFile(name, None, (self.folder / name).read_text("utf-8"))
            return self.files[name]
        raise ValueError(f"There is no file {name}.")

    def typed(self) -> dict[str, str]:
        return {name: file.typed for name, file in self.files.items() if file.typed is not None}
