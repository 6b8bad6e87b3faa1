"""What a demo is: things to ask, and checks on what really happened. It knows no chapter's code.

A check rests on what the server saw and what is on disk, where it can. One that says a thing did not happen
also wants to see it tried, or an agent that does nothing would pass.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course.chapters import COURSE

if TYPE_CHECKING:
    from mock_model.server import Exchange

SAMPLE = COURSE / "sample"


@dataclass(frozen=True)
class Run:
    """One launch of the agent."""

    prompt: str | None  # None: chat
    options: tuple[tuple[str, ...], ...] = ()  # each is left out for a chapter that does not have it yet
    answer: str | None = None  # typed at every question; None approves writes and commands beforehand
    faults: tuple[str | None, ...] = ()  # what goes wrong with the mock, request by request
    interrupt: str = ""  # "Bash:2" presses Ctrl+C during the second Bash call
    keyboard: bool = False  # leave the questions to whoever is at the keyboard


@dataclass(frozen=True)
class Outcome:
    project: Path
    home: Path
    codes: list[int]
    exchanges: list["Exchange"]
    notes: list[dict[str, Any]]  # from the probe

    @property
    def answer(self) -> str:
        content = self.exchanges[-1].content if self.exchanges else []
        return "".join(block.get("text", "") for block in content)

    def noted(self, kind: str) -> list[dict[str, Any]]:
        return [note for note in self.notes if note["kind"] == kind]

    def sent(self, words: str) -> bool:
        return any(words.encode() in exchange.raw for exchange in self.exchanges)

    def called(self, words: str) -> bool:
        """Whether the model asked for a tool call with these words in its name or arguments."""
        for exchange in self.exchanges:
            for block in exchange.content:
                if block["type"] == "tool_use" and words in json.dumps([block["name"], block["input"]]):
                    return True
        return False

    def text(self, name: str) -> str:
        path = self.project / name
        return path.read_text("utf-8", "replace") if path.is_file() else ""

    def unchanged(self, name: str) -> bool:
        return self.text(name) == (SAMPLE / name).read_text("utf-8")

    def tests_pass(self) -> bool:
        command = [sys.executable, "-B", "-m", "unittest", "tests.test_tally"]
        passed = not subprocess.run(command, cwd=self.project, capture_output=True, timeout=60).returncode
        return passed and self.unchanged("tests/test_tally.py")


@dataclass(frozen=True)
class Demo:
    runs: tuple[Run, ...]
    check: Callable[[Outcome], Mapping[str, bool]]  # each claim, and whether it holds
    files: Mapping[str, str] = field(default_factory=dict)  # added to the sample project
    pace: float = 0  # the mock's tokens a second
    window: int = 200_000

    def judge(self, outcome: Outcome) -> dict[str, bool]:
        codes = [code for run, code in zip(self.runs, outcome.codes, strict=True) if not run.interrupt]
        return {"The agent ended without an error": not any(codes), **self.check(outcome)}


def show_claims(claims: Mapping[str, bool]) -> int:
    """The exit code."""
    print()
    for claim, holds in claims.items():
        print("ok   " if holds else "FAIL ", claim)
    return 0 if all(claims.values()) else 1


def demo_for(folder: Path) -> Demo:
    demo: Demo = import_module(f"course.demos.{folder.name.partition('_')[2]}").DEMO
    return demo
