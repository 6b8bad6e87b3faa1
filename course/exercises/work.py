"""The learner's folder: a copy of a chapter, and a small record of how far they are."""

import json
from pathlib import Path
from typing import Any

from course.chapters import IN_CHECKOUT, ROOT, Chapter
from course.exercises.sheet import Sheet, read_sheet

RECORD = "progress.json"
VERSION = 1
NOT_COPIED = ("exercise.py", "notebook.py", "chatbot.py", "openai_twin.py")


def folder_of(chapter: Chapter) -> Path:
    return (ROOT if IN_CHECKOUT else Path.cwd()) / "work" / chapter.folder.name


def lay_out(chapter: Chapter, folder: Path) -> list[str]:
    """Write the files that are missing, and name them. One that exists is never touched."""
    paths = [*chapter.folder.glob("*.py"), *chapter.folder.glob("minicoder/**/*.py")]
    files = {path.relative_to(chapter.folder).as_posix(): path.read_text("utf-8-sig") for path in paths}
    for sheet in (read_sheet(chapter), read_sheet(chapter, "stretch")):
        files[sheet.task.file] = sheet.blank()
    missing = [name for name in sorted(files) if name not in NOT_COPIED and not (folder / name).exists()]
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
