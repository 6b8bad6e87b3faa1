"""A task is a folder: task.toml, a project for the agent, and a check and a solution that it never sees."""

import hashlib
import re
import shutil
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from minicoder.full.common.encoding import decode

BUILT_IN = Path(__file__).resolve().parent / "tasks"
LITTER = ("__pycache__", ".DS_Store")
Level = Literal["trivial", "easy", "medium", "hard"]
Half = Literal["tuning", "held-out"]
LEVELS: tuple[str, ...] = get_args(Level)
HALVES: tuple[str, ...] = get_args(Half)


class Card(BaseModel):
    """What task.toml says."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    prompt: str = Field(min_length=1)
    kind: str = Field("other", pattern=r"^[\w -]+$")
    level: Level = "medium"
    half: Half = "tuning"
    keep: tuple[str, ...] = ()  # patterns for the files that must stay as they are
    answer: str = ""  # what the reference solution says
    removes: tuple[str, ...] = ()  # what it deletes


@dataclass(frozen=True)
class Task:
    folder: Path
    card: Card
    check: str
    kept: dict[str, str]  # each file that must stay as it is, and its SHA-256
    digest: str  # of the whole folder, so that results of two versions are never mixed

    @property
    def name(self) -> str:
        return self.folder.name

    def lay_out(self, project: Path) -> None:
        project.mkdir()
        copy_over(self.folder / "project", project)

    def solve(self, project: Path) -> None:
        copy_over(self.folder / "solution", project)
        for name in self.card.removes:
            (project / name).unlink()


def copy_over(source: Path, project: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, project, ignore=shutil.ignore_patterns(*LITTER), dirs_exist_ok=True)


def files_in(folder: Path) -> dict[str, Path]:
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_file() and set(name.parts).isdisjoint(LITTER):
            found[name.as_posix()] = path
    return dict(sorted(found.items()))


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        digest.update(repr((path.name, path.read_bytes().replace(b"\r\n", b"\n"))).encode())
    return digest.hexdigest()[:16]


def kept_files(card: Card, files: dict[str, Path]) -> dict[str, str]:
    kept = {}
    for pattern in card.keep:
        names = [name for name in files if fnmatchcase(name, pattern)]
        if not names:
            raise ValueError(f"keep: {pattern!r} fits no file in project/")
        for name in names:
            kept[name] = hashlib.sha256(files[name].read_bytes()).hexdigest()
    return kept


def load_task(folder: Path) -> Task:
    try:
        if not re.fullmatch(r"[\w-]+", folder.name):
            raise ValueError("its folder's name may hold only letters, digits, - and _")
        card = Card.model_validate(tomllib.loads(decode((folder / "task.toml").read_bytes())))
        check = decode((folder / "check.py").read_bytes())
        compile(check, "check.py", "exec")
        files = files_in(folder / "project")
        for name in card.removes:
            if name not in files:
                raise ValueError(f"removes: {name!r} is no file in project/")
        return Task(folder, card, check, kept_files(card, files), digest_of(files_in(folder).values()))
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{folder / 'task.toml'}: {first['loc'][0]}: {first['msg']}.") from error
    except (ValueError, OSError, SyntaxError) as error:
        raise ValueError(f"Cannot use the task in {folder}: {error}.") from error


def task_folders(folder: Path) -> list[Path]:
    """The folder itself if it is a task, or else those in it."""
    if (folder / "task.toml").exists():
        return [folder]
    if not any(folder.glob("*/task.toml")):
        raise ValueError(f"There is no task in {folder}. A task is a folder that has a task.toml.")
    return [each for each in sorted(folder.glob("[!._]*")) if each.is_dir()]


def load_tasks(folders: Sequence[Path]) -> list[Task]:
    """The easiest come first."""
    tasks: dict[str, Task] = {}
    for folder in folders:
        for each in task_folders(folder.expanduser().resolve()):
            if each.name in tasks:
                raise ValueError(f"Two tasks have the same name: {tasks[each.name].folder} and {each}.")
            tasks[each.name] = load_task(each)
    return sorted(tasks.values(), key=lambda task: (LEVELS.index(task.card.level), task.name))
