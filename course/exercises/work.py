"""The learner's folder for a chapter: a copy for each task, and a small record of how far they are."""

import json
from pathlib import Path
from typing import Any

from course.chapters import IN_CHECKOUT, ROOT, Chapter
from course.exercises.sheet import Sheet

RECORD = "progress.json"
VERSION = 1
COPIES = {"exercise": "extend", "stretch": "broken"}


def work_folder() -> Path:
    return (ROOT if IN_CHECKOUT else Path.cwd()) / "work"


def folder_of(chapter: Chapter) -> Path:
    return work_folder() / "exercises" / chapter.folder.name


def copy_of(sheet: Sheet) -> Path:
    return folder_of(sheet.chapter) / COPIES[sheet.kind]


def earlier_folder_of(chapter: Chapter) -> Path:
    """Where the book's earlier edition kept this chapter's work. It is only ever read."""
    return work_folder() / chapter.folder.name


def lay_out(files: dict[str, str], folder: Path) -> list[str]:
    """Write the files that are missing, and name them. One that exists is never touched."""
    missing = [name for name in sorted(files) if not (folder / name).exists()]
    for name in missing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("x", encoding="utf-8", newline="\n") as file:
            file.write(files[name])
    return missing


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    try:
        stored = json.loads(path.read_bytes()) if path.exists() else {"version": VERSION}
        record: dict[str, Any] = {"exercise": {}, "stretch": {}} | stored
        for kind in ("exercise", "stretch"):
            record[kind] = {"hints": 0, "solution_seen": False, "passed": None} | record[kind]
            record[kind]["hints"] = max(0, int(record[kind]["hints"]))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error}). It holds none of your code, so delete it.") from error
    if record.get("version") != VERSION:
        raise ValueError(
            f"{path} is not in version {VERSION} of its format. Update the course, or delete it."
        )
    return record


def note(sheet: Sheet, **facts: object) -> None:
    folder = folder_of(sheet.chapter)
    record, partial = read_record(folder), folder / f"{RECORD}.part"
    record[sheet.kind] |= facts
    folder.mkdir(parents=True, exist_ok=True)
    partial.write_text(json.dumps(record, indent=2) + "\n", "utf-8")
    partial.replace(folder / RECORD)
