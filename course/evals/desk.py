"""Where one try happens. A desk is used again, so that a server which caches prompts sees the same path."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from course.evals.task import Task
from course.grader.exam import CREDENTIALS
from course.stage import environment


@dataclass(frozen=True)
class Desk:
    folder: Path

    @property
    def project(self) -> Path:
        return self.folder / "project"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def door(self) -> Path:
        return self.folder / "door"

    @property
    def probe_log(self) -> Path:
        return self.home / "probe.jsonl"

    @contextmanager
    def set_for(self, task: Task) -> Iterator[None]:
        (self.home / "tmp").mkdir(parents=True)
        try:
            task.lay_out(self.project)
            yield
        finally:
            # Unlike rmtree, this copes with what an agent made read-only, and frees the path at once.
            with tempfile.TemporaryDirectory(dir=self.folder.parent, ignore_cleanup_errors=True) as trash:
                self.folder.rename(Path(trash, "desk"))

    def environment(self, url: str, key: str) -> dict[str, str]:
        """The only key in it is the one that this try's own server takes."""
        env = {}
        for name, value in environment(self.home, url, key).items():
            if value == key or not name.upper().endswith((*CREDENTIALS, "_PASSWORD")):
                env[name] = value
        return env | {"PWD": str(self.project), "TMPDIR": str(self.home / "tmp"), "PYTHONIOENCODING": "utf-8"}
