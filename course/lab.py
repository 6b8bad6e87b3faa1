"""What the notebooks share: one chapter's code, a scratch project and home, and a model on loopback.

It takes over the process that opens it, which is meant to be a notebook's kernel.
"""

import argparse
import atexit
import io
import json
import os
import secrets
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from course.chapters import STEPS, chapter
from course.demo import Demo, Run
from course.relay import relayed
from course.stage import arguments, environment, prepare
from mock_model.mock import Mock
from mock_model.server import Exchange, serve

ALWAYS_ASK = {"permissions": {"ask": ["Bash", "Edit", "Write", "Memory"]}}
OUTSIDE = dict(os.environ)  # as it was before any lab, keys and all: for the gateway alone
OPEN = ExitStack()  # all that the latest lab holds
atexit.register(OPEN.close)


class Keyboard(io.TextIOBase):
    """The chapters read answers from stdin, and a notebook has only `input`."""

    def isatty(self) -> bool:
        return True

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        try:
            return input()
        except (EOFError, NotImplementedError):  # nobody is there, which is a no
            return ""


@dataclass(frozen=True)
class Lab:
    script: Path
    scratch: Path
    live: bool
    mock: Mock
    exchanges: list[Exchange]  # every request since `fresh`, with its reply

    @property
    def unit(self) -> str:
        return "tokens" if self.live else "tokens, as the mock counts them"

    def fresh(self, files: Mapping[str, str] | None = None) -> Path:
        """Move to a new copy of the sample project, with these files added, and an empty home."""
        project, home = prepare(Path(tempfile.mkdtemp(dir=self.scratch)), Demo((), lambda _: {}, files or {}))
        os.environ.update(HOME=str(home), USERPROFILE=str(home), MINICODER_HOME=str(home / "state"))
        os.chdir(project)
        if self.live:  # from chapter 6 on, an ask rule beats every mode and allow rule
            (home / ".claude").mkdir(exist_ok=True)
            (home / ".claude" / "settings.json").write_text(json.dumps(ALWAYS_ASK))
        self.exchanges.clear()
        return project

    def options(self, *words: str) -> argparse.Namespace:
        """This command line, as the chapter parses it. Only the mock may write and run without asking."""
        with patch.object(sys, "argv", ["main.py", *arguments(self.script, Run(None), self.live), *words]):
            options: argparse.Namespace = import_module("main").parse()
        return options

    def sizes(self) -> list[int]:
        """The input tokens of each request that was answered, cached or not."""
        counts = (each.usage for each in self.exchanges if each.usage)
        return [sum(n for name, n in usage.items() if name.endswith("input_tokens")) for usage in counts]

    def answer(self) -> str:
        """The words of the latest reply."""
        return "".join(block.get("text", "") for block in self.exchanges[-1].content)


def open_lab(number: int, live: bool = False) -> Lab:
    """After this, `main` and `minicoder` are that chapter's. Opening a lab closes the one before."""
    if not isinstance(live, bool):  # "False" would count as true, and spend money
        raise ValueError(f"LIVE must be True or False, not {live!r}.")
    OPEN.close()
    this, mock, key = chapter(number), Mock(), secrets.token_hex(16)
    scratch = OPEN.enter_context(tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True))
    OPEN.callback(os.chdir, Path.cwd())
    gateway = OPEN.enter_context(relayed(OUTSIDE, mock)) if live else None
    server = OPEN.enter_context(serve(gateway.backend if gateway else mock, key=key))
    variables = environment(Path(scratch), server.url, key)
    variables |= {"MINICODER_MODEL": gateway.model} if gateway else {}
    os.environ.clear()  # for good: a cell left over from a closed lab must not find a real key
    os.environ.update(variables)
    sys.stdin = Keyboard()
    import_from(this.folder)
    lab = Lab(this.main, Path(scratch), live, mock, server.exchanges)
    lab.fresh()
    return lab


def import_from(folder: Path) -> None:
    """Forget what was imported before, so that running the first cell again picks up a reader's edits."""
    for name in [name for name in sys.modules if name.partition(".")[0] in ("main", "minicoder")]:
        del sys.modules[name]
    sys.path[:] = [str(folder), *(entry for entry in sys.path if Path(entry).parent != STEPS)]
