"""The files that the model may choose from. It can name no others, so it cannot invent one."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from minicoder.full.guide.job import Job, from_root
from minicoder.messages import Json

MAX_LISTED = 40
PAGE_LINES = 200
WORD = re.compile(r"[\w./\\-]+")
ON_ANOTHER_MACHINE = re.compile(r"[/\\]{2}")  # as Windows takes the end of a URL, and it would connect
HIT = re.compile(r"^([^:\n]+):(\d+):(.*)", re.MULTILINE)  # a line of Grep's


@dataclass(frozen=True)
class Files:
    root: Path
    names: list[str]  # all that the model may know of, from the project folder

    @property
    def are_many(self) -> bool:
        return len(self.names) > MAX_LISTED

    def listed(self) -> list[str]:
        """Those nearest the top, leaving the hidden ones to the last."""
        ranked = sorted(self.names, key=lambda name: (name.startswith("."), name.count("/"), name))
        return sorted(ranked[:MAX_LISTED])

    def described(self) -> str:
        listing = json.dumps(self.listed(), ensure_ascii=False)
        if self.are_many:
            return f"Some of the project's {len(self.names)} files: {listing}"
        return f"The project's files: {listing}"

    def named_in(self, job: Job) -> list[str]:
        """Those that its request gives by name or by path."""
        words = {word.rstrip("./\\-") for word in WORD.findall(job.request)}
        by_name = [name for name in self.names if name.rpartition("/")[2] in words]
        by_path = [word for word in sorted(words) if self.exists(word)]
        return [*by_name[:MAX_LISTED], *by_path[:MAX_LISTED]]

    def choices(self, job: Job) -> list[str]:
        """The listed ones, and those that the request or a search has pointed to."""
        used = [step.path for step in job.steps if self.exists(step.path)]
        choices = dict.fromkeys([*self.listed(), *self.named_in(job), *first_hits(job), *used])
        unusable = job.unusable()
        return [path for path in choices if path not in unusable]

    def exists(self, path: str) -> bool:
        return not ON_ANOTHER_MACHINE.match(path) and os.path.isfile(self.root / path)

    def name_of(self, path: str) -> str:
        """The one that a job's steps know it by, however it was spelt."""
        return from_root(self.absolute(path), self.root)

    def absolute(self, path: str) -> str:
        """A relative path would be ambiguous after a `cd`."""
        return str(self.root / path)

    def read(self, path: str, first_line: int = 1) -> Json:
        return {"file_path": self.absolute(path), "offset": first_line, "limit": PAGE_LINES}


def first_hits(job: Job) -> dict[str, int]:
    """Each file that a search found, and the first line that it found there."""
    hits: dict[str, int] = {}
    for step in job.steps:
        if step.name == "Grep" and not step.failed:
            for path, line, _ in HIT.findall(step.result):
                hits.setdefault(path, int(line))
    return hits
