"""A run on disk. Each try is saved as it ends, so whatever stops a run, it can go on from there."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from course.demo import Outcome
from course.evals.task import Task
from course.trace import make_file
from course.viewer.page import page, without_secrets
from course.viewer.record import record
from minicoder.full.common.budget import Price

Status = Literal["passed", "failed", "unscored"]
Stored = TypeVar("Stored", bound=BaseModel)


class Setup(BaseModel):
    """What must be the same for two tries to count in one score."""

    version: Literal[1] = 1
    agent: str
    agent_digest: str
    model: str | None  # None for the mock
    base_url: str | None
    protocol: str | None
    price: Price | None
    sandbox: bool
    timeout: float
    max_requests: int
    max_output: int | None = None

    @property
    def limits(self) -> tuple[float, int, int | None]:
        return self.timeout, self.max_requests, self.max_output

    @property
    def title(self) -> str:
        return f"{self.agent} on {self.model or 'the mock model'}"


class Result(BaseModel):
    task: str
    digest: str
    prompt: str
    kind: str
    level: str
    half: str
    number: int  # of the try, from 1
    status: Status
    reason: str  # why it did not pass
    ending: str  # how the agent ended, unless it was in the ordinary way
    answer: str
    printed: str  # the agent's last lines
    requests: int
    tokens: dict[str, int]
    seconds: float

    @property
    def trace(self) -> str:
        return f"traces/{self.task}.{self.number}.html"


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f"{path.name}.partial")
    make_file(partial)
    partial.write_text(text, "utf-8", errors="replace", newline="\n")
    os.replace(partial, path)


def load(kind: type[Stored], path: Path) -> Stored:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise ValueError(f"{path} is not as `eval` writes it: {error.errors()[0]['msg']}.") from error


def load_setup(folder: Path) -> Setup:
    if not (folder / "run.json").is_file():
        raise ValueError(f"{folder} holds no run: it has no run.json.")
    return load(Setup, folder / "run.json")


def load_results(folder: Path) -> list[Result]:
    return [load(Result, path) for path in sorted(folder.glob("tries/[!.]*.json"))]


def begin(folder: Path, setup: Setup, tasks: Sequence[Task]) -> list[Result]:
    """Start a run in the folder, or give the results so far of the same run."""
    if not (folder / "run.json").exists():
        write_whole(folder / "run.json", setup.model_dump_json(indent=2))
    earlier = load_setup(folder)
    for name, value in setup:
        if getattr(earlier, name) != value:
            change = f"{name} was {getattr(earlier, name)!r}, and is now {value!r}"
            if name == "agent_digest":
                change = "the agent's code has changed"
            raise ValueError(f"{folder} holds a different run: {change}. Choose another --out.")
    results = load_results(folder)
    digests = {task.name: task.digest for task in tasks}
    for result in results:
        if digests.get(result.task, result.digest) != result.digest:
            raise ValueError(f"{result.task} has changed since the run in {folder}. Choose another --out.")
    return results


def save(folder: Path, result: Result, outcome: Outcome, keys: Sequence[str]) -> Result:
    """Gives the result as it was saved, with no key in it."""
    if outcome.exchanges:
        write_whole(folder / result.trace, page(record(outcome), keys))
    texts = result.model_dump(include={"reason", "answer", "printed"})
    for name, text in texts.items():
        texts[name] = text.encode(errors="replace").decode()  # a model may send half of a surrogate pair
    saved = result.model_copy(update=without_secrets(texts, keys))
    write_whole(folder / "tries" / f"{result.task}.{result.number}.json", saved.model_dump_json(indent=2))
    return saved
