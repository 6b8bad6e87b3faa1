"""A conversation on disk, in the book's records and the book's folder, so that either agent opens it.

Here a conversation keeps its one file, under a lock, and a header says which model and system prompt it had.
"""

import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from minicoder.full.common.folders import private
from minicoder.full.common.message_shapes import StoredMessage
from minicoder.history import History, without_thinking
from minicoder.messages import Json, text
from minicoder.transcript import project_folder

VERSION = 1


class TooNew(ValueError):
    """The format is a later one than this code knows."""


def conversations(root: Path) -> list[Path]:
    """Newest first."""
    return sorted(project_folder(root).glob("*.jsonl"), key=lambda path: -path.stat().st_mtime_ns)


def new_path(root: Path, wanted_id: str | None = None) -> Path:
    try:
        name = uuid.uuid4() if wanted_id is None else uuid.UUID(wanted_id)
    except ValueError:
        raise ValueError(f"--session-id: {wanted_id!r} is not a UUID.") from None
    path = project_folder(root) / f"{name}.jsonl"
    if path.exists():
        raise ValueError(f"Conversation {name} exists already. To go on with it, use --resume.")
    return path


def choose(root: Path, resume: str | None) -> Path:
    """A new transcript for None, the latest for "", or else the one whose id starts with `resume`."""
    if resume is None:
        return new_path(root)
    found = [path for path in conversations(root) if path.stem.startswith(resume.lower())]
    if not found:
        raise ValueError(f"No conversations in {root} match {resume or '--continue'}.")
    if resume and len(found) > 1:
        raise ValueError(f"{len(found)} conversations in {root} match {resume}.")
    return found[0]


@cache
def stored_messages() -> TypeAdapter[Any]:
    """It takes a while to build, and a new conversation has nothing to check."""
    return TypeAdapter(list[StoredMessage])


def replay(lines: Iterable[bytes], damaged: Callable[[int], None]) -> tuple[Json, History]:
    """The latest header, and the history that these records add up to."""
    header: Json = {}
    history = History()
    for number, line in enumerate(lines, 1):
        try:
            record = from_json(line)
            match record:
                case {"type": "header", "version": int(version)} if version > VERSION:
                    raise TooNew("This conversation was saved by a newer Minicoder. Upgrade to open it.")
                case {"type": "header", "model": str(), "system": str()}:
                    header = record
                case {"type": "add"}:
                    [message] = stored_messages().validate_python([record])
                    history.add(message["role"], message["content"])
                case {"type": "rewrite", "messages": messages}:
                    history.rewrite(stored_messages().validate_python(messages))
                case _:
                    damaged(number)
        except TooNew:
            raise
        except ValueError:
            damaged(number)
    return header, history


class Transcript:
    def __init__(self, path: Path, model: str, system: str, warn: Callable[[str], None]) -> None:
        """Open a conversation, old or new. An old one keeps the system prompt that it began with."""
        self.path = path
        self.lock = FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)
        try:
            self.lock.acquire(timeout=0)
        except Timeout:
            raise ValueError(f"Conversation {path.stem} is open in another process.") from None
        lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        self.unsaved = b""
        if lines and not lines[-1].endswith(b"\n"):  # a crash left half a line: do not join it
            self.unsaved = b"\n"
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
        line = to_json(record) + b"\n"
        if header != self.header:
            self.unsaved += to_json(header) + b"\n"
            self.header = header
        self.unsaved += line
        self.flush()

    def flush(self) -> None:
        """What a full disk does not take now is kept, and goes first the next time."""
        try:
            while self.unsaved:
                with open(self.path, "ab", buffering=0, opener=private) as file:
                    written = file.write(self.unsaved)
                    self.unsaved = self.unsaved[written:]
        except OSError as error:
            raise OSError(f"the conversation cannot be saved to {self.path}: {error.strerror}") from error

    def close(self) -> None:
        with suppress(OSError):  # the run that met it has said so
            self.flush()
        self.lock.release()
