"""The agent under test: a chapter, the full agent, or any command."""

import compileall
import json
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from course.chapters import COURSE, PACKAGE, chapter
from course.demo import Run
from course.evals.desk import Desk
from course.evals.task import digest_of
from course.grader.cli import from_anywhere
from course.stage import FULL, arguments


class Agent(Protocol):
    name: str
    digest: str  # of its code, so that a run is not resumed with another agent
    needs: list[Path]  # what the sandbox must let it read

    def prepare(self, prompt: str, desk: Desk) -> list[str]:
        """The command that gives it the prompt."""


class Ours:
    def __init__(self, which: str, extra: Sequence[str]) -> None:
        self.script = FULL if which == "full" else chapter(which).main
        self.extra = list(extra)
        title = "the full agent" if which == "full" else f"chapter {int(which)}"
        self.name = f"{title} {shlex.join(extra)}".strip()
        self.digest = digest_of(sorted(self.script.parent.rglob("[!.]*.py")))
        self.needs = [PACKAGE, *[Path(word) for word in extra if os.path.isabs(word)]]
        compileall.compile_dir(self.script.parent, quiet=2)  # in the sandbox, each try would do it anew

    def prepare(self, prompt: str, desk: Desk) -> list[str]:
        probe = [str(COURSE / "probe.py"), str(desk.probe_log), "", ""]
        unasked = arguments(self.script, Run(prompt), live=False)
        return [sys.executable, "-u", *probe, str(self.script), *unasked, *self.extra]


class Foreign:
    def __init__(self, command: list[str]) -> None:
        self.command = from_anywhere(command)
        self.name = shlex.join(command)
        named = [Path(word) for word in self.command if os.path.isabs(word) and os.path.exists(word)]
        files = [path for path in named if path.is_file()]
        self.digest = digest_of(files)
        self.needs = [*named, *(file.parent for file in files), *(file.resolve().parent for file in files)]

    def prepare(self, prompt: str, desk: Desk) -> list[str]:
        settings = desk.home / ".claude" / "settings.json"  # for an agent built from the book
        settings.parent.mkdir()
        settings.write_text(json.dumps({"permissions": {"allow": ["Edit", "Write", "Bash"]}}))
        return [*self.command, prompt]
