"""Carry an edit to a chapter's file into the later chapters and python/minicoder/.

An edit is whatever differs from git's index. Once it has been carried it is staged, so it is carried once.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from course.chapters import PACKAGE, ROOT, chapters


class Conflict(Exception):
    """The later file has its own version of the lines that were edited."""


def read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def write(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def merge(later: bytes | None, base: bytes | None, edited: bytes | None) -> bytes | None:
    """`later`, with the change from `base` to `edited`. None stands for a file that does not exist."""
    if later in (base, edited):
        return edited
    if later is None:  # a later chapter has dropped the file
        return None
    if base is None or edited is None:
        raise Conflict
    with tempfile.TemporaryDirectory() as scratch:
        versions = {"later": later, "base": base, "edited": edited}
        for name, content in versions.items():
            Path(scratch, name).write_bytes(content)
        done = subprocess.run(["git", "merge-file", "-p", *versions], cwd=scratch, capture_output=True)
    if done.returncode:
        raise Conflict
    return done.stdout


@dataclass
class Sync:
    root: Path
    folders: Sequence[Path]  # the chapters in order, then the folder that holds the full agent
    since: str = ""  # a commit to compare with, in place of the index
    check: bool = False
    updated: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def git(self, *arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, encoding="utf-8")
        if done.returncode:
            reason = done.stderr.strip().partition("\n")[0]
            raise ValueError(f"sync asks git what you have edited, and git said: {reason}")
        return done.stdout

    def label(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def base(self, path: Path) -> bytes | None:
        command = ["git", "cat-file", "--filters", f"{self.since}:./{self.label(path)}"]
        done = subprocess.run(command, cwd=self.root, capture_output=True)
        return None if done.returncode else done.stdout

    def edited_names(self) -> list[str]:
        listed = self.git("ls-files", "-z", "--others", "--exclude-standard")
        commits = [self.since] if self.since else []
        listed += self.git("diff", "-z", "--name-only", "--no-renames", "--relative", *commits, "--")
        names = set()
        for path in [self.root / name for name in listed.split("\0") if name.endswith(".py")]:
            for folder in self.folders[:-1]:
                if path == folder / "main.py" or path.is_relative_to(folder / "minicoder"):
                    names.add(path.relative_to(folder).as_posix())
        return sorted(names)

    def carry(self, name: str) -> None:
        folders = self.folders[:-1] if name == "main.py" else self.folders
        paths = [folder / name for folder in folders]
        contents = {path: read(path) for path in paths}
        bases = {path: self.base(path) for path in paths}
        settled = {path for path in paths if contents[path] != bases[path]}
        for earlier, later in pairwise(paths):
            if contents[earlier] == bases[earlier]:
                continue
            try:
                merged = merge(contents[later], bases[earlier], contents[earlier])
            except Conflict:
                settled.discard(earlier)
                self.problems.append(
                    f"{self.label(later)} was left alone: it conflicts with {self.label(earlier)}. "
                    f"Make the change there by hand, run `git add {self.label(earlier)}`, and sync again."
                )
                continue
            if merged != contents[later]:
                contents[later] = merged
                settled.add(later)
                self.update(later, merged)
        if settled and not self.check:
            self.git("update-index", "--add", "--remove", "--", *map(self.label, settled))

    def update(self, path: Path, content: bytes | None) -> None:
        if self.check:
            self.problems.append(f"{self.label(path)} is out of date. Run `python run.py sync`.")
        else:
            write(path, content)
            self.updated.append(f"Updated {self.label(path)}")

    def run(self) -> None:
        for name in self.edited_names():
            self.carry(name)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run.py sync", description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; only report")
    parser.add_argument("--since", default="", metavar="COMMIT", help="for edits already staged or committed")
    options = parser.parse_args(arguments)
    sync = Sync(ROOT, [*(each.folder for each in chapters()), PACKAGE.parent], options.since, options.check)
    sync.run()
    print("\n".join(sync.updated + sync.problems) or "There is no edit to carry forward.")
    return int(bool(sync.problems))
