"""A conversation on disk: one JSON record a line, only ever appended, so a crash spoils one at most."""

import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from minicoder.full.common.folders import private, project_folder
from minicoder.full.common.message_shapes import StoredMessage
from minicoder.history import History, without_thinking
from minicoder.messages import Json, text

VERSION = 1


def conversations(root: Path) -> list[Path]:
    """Newest first."""
    return sorted(project_folder(root).glob("*.jsonl"), key=lambda path: -path.stat().st_mtime_ns)


def choose(root: Path, resume: str | None) -> Path:
    """A new transcript for None, the latest for "", or else the one whose id starts with `resume`."""
    if resume is None:
        return project_folder(root) / f"{uuid.uuid4()}.jsonl"
    found = [path for path in conversations(root) if path.stem.startswith(resume)]
    if not found or (resume and len(found) > 1):
        raise ValueError(f"{len(found) or 'No'} conversations in {root} match {resume or '--continue'}.")
    return found[0]


def replay(lines: Iterable[bytes], damaged: Callable[[int], None]) -> tuple[Json, History]:
    """The latest header, and the history that these records add up to."""
    header: Json = {}
    history, shape = History(), TypeAdapter[Any](list[StoredMessage])
    for number, line in enumerate(lines, 1):
        try:
            match record := from_json(line):
                case {"type": "header", "version": int(version)} if version > VERSION:
                    break
                case {"type": "header", "model": str(), "system": str()}:
                    header = record
                case {"type": "add"}:
                    history.add(**shape.validate_python([record])[0])
                case {"type": "rewrite", "messages": messages}:
                    history.rewrite(shape.validate_python(messages))
                case _:
                    damaged(number)
        except ValueError:
            damaged(number)
    else:
        return header, history
    raise ValueError("This conversation was saved by a newer Minicoder. Upgrade to open it.")


class Transcript:
    def __init__(self, path: Path, model: str, system: str, warn: Callable[[str], None]) -> None:
        """Open a conversation, old or new. An old one keeps the system prompt that it began with."""
        self.path, self.lock = path, FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)
        try:
            self.lock.acquire(timeout=0)
        except Timeout:
            raise ValueError(f"Conversation {path.stem} is open in another process.") from None
        lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        torn = lines and not lines[-1].endswith(b"\n")  # a crash left half a line: do not join it
        self.unsaved = b"\n" if torn else b""
        self.header, self.history = replay(lines, lambda n: warn(f"Skipped damaged line {n} of {path}."))
        self.history.record = self.append
        self.system: str = self.header.get("system") or text(system)["text"]
        self.use(model)

    def use(self, model: str) -> None:
        self.model = model
        if self.history.messages and self.header.get("model") != model:
            self.history.rewrite(without_thinking(self.history.messages))

    def append(self, record: Json) -> None:
        header = {"type": "header", "version": VERSION, "model": self.model, "system": self.system}
        records = [record] if header == self.header else [header, record]
        self.header = header
        self.unsaved += b"".join(to_json(each) + b"\n" for each in records)
        self.flush()

    def flush(self) -> None:
        """What a full disk does not take now is kept, and goes first the next time."""
        try:
            while self.unsaved:
                with open(self.path, "ab", buffering=0, opener=private) as file:
                    self.unsaved = self.unsaved[file.write(self.unsaved) :]
        except OSError as error:
            raise OSError(f"the conversation cannot be saved to {self.path}: {error.strerror}") from error

    def close(self) -> None:
        with suppress(OSError):  # the run that met it has said so
            self.flush()
        self.lock.release()
