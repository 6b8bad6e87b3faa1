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
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from course.chapters import STEPS, Chapter, chapter
from course.demo import Demo, Run
from course.notebooks import VERSION, earlier_edition
from course.relay import Relay, relayed
from course.stage import arguments, environment, prepare
from mock_model.cache import Cache
from mock_model.mock import DEFAULT_WINDOW, Mock
from mock_model.server import Exchange, serve

MAX_REQUESTS = 100  # to a live model, each time that the first cell is run
ALWAYS_ASK = {"permissions": {"ask": ["Bash", "Edit", "Write", "Memory"]}}
OUTSIDE = dict(os.environ)  # as it was before any lab, keys and all: for the gateway alone
OPEN = ExitStack()  # all that the latest lab holds
atexit.register(OPEN.close)


class LabError(Exception):
    """Something for the reader to put right. Jupyter shows its words, and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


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
    chapter: Chapter
    scratch: Path
    mock: Mock
    relay: Relay | None  # the way to a live model
    exchanges: list[Exchange]  # every request of the latest experiment, with its reply

    @property
    def live(self) -> bool:
        return self.relay is not None

    @property
    def unit(self) -> str:
        return "tokens" if self.live else "tokens, as the mock counts them"

    @contextmanager
    def fresh(self, files: Mapping[str, str] | None = None, *, quiet: bool = False) -> Iterator[Path]:
        """One experiment, which inherits nothing from those before it. Gives the project's folder."""
        project = self.new_project(files or {})
        self.reset_model()
        with ExitStack() as stack:
            if quiet and not self.live:  # live, the reader must see the questions
                nowhere = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))
                stack.enter_context(redirect_stdout(nowhere))
            try:
                yield project
            except Exception:
                self.check_model_answered()
                raise
        self.check_model_answered()

    def new_project(self, files: Mapping[str, str]) -> Path:
        """Move the chapter to a new copy of the sample project, with these files added, and an empty home."""
        project, home = prepare(Path(tempfile.mkdtemp(dir=self.scratch)), Demo((), lambda _: {}, files))
        os.environ.update(HOME=str(home), USERPROFILE=str(home), MINICODER_HOME=str(home / "state"))
        os.chdir(project)
        vars(import_module("main"))["ROOT"] = project
        if self.live:  # from chapter 6 on, an ask rule beats every mode and allow rule
            (home / ".claude").mkdir(exist_ok=True)
            (home / ".claude" / "settings.json").write_text(json.dumps(ALWAYS_ASK))
        return project

    def reset_model(self) -> None:
        self.mock.window = DEFAULT_WINDOW
        self.mock.pace = 0
        self.mock.faults = []
        self.mock.cache = Cache()
        self.exchanges.clear()
        if self.relay:
            self.relay.failure = ""

    def check_model_answered(self) -> None:
        """From chapter 5 on a failed run ends quietly, and a cell would report that as its result."""
        if self.relay and self.relay.failure:
            raise LabError(self.relay.failure) from None

    def options(self, *words: str) -> argparse.Namespace:
        """This command line, as the chapter parses it. Only the mock may write and run without asking."""
        usual = arguments(self.chapter.main, Run(None), self.live)
        with patch.object(sys, "argv", ["main.py", *usual, *words]):
            options: argparse.Namespace = import_module("main").parse_options()
        return options

    def sizes(self) -> list[int]:
        """The input tokens of each request that was answered, cached or not."""
        sizes = []
        for exchange in self.exchanges:
            counts = [count for name, count in exchange.usage.items() if name.endswith("input_tokens")]
            if counts:
                sizes.append(sum(counts))
        return sizes

    def calls(self) -> list[str]:
        """The name of each tool that the model called."""
        names = []
        for exchange in self.exchanges:
            names += [block["name"] for block in exchange.content if block["type"] == "tool_use"]
        return names

    def answer(self) -> str:
        """The words of the latest reply."""
        if not self.exchanges:
            return ""
        return "".join(block.get("text", "") for block in self.exchanges[-1].content)


def open_lab(number: int, live: bool = False, *, version: int = 1, max_requests: int = MAX_REQUESTS) -> Lab:
    """After this, `main` and `minicoder` are that chapter's. Opening a lab closes the one before.

    `version` is the notebook's format. Those of format 1 name none.
    """
    this = chapter(number)
    if version < VERSION:
        raise LabError(earlier_edition(this))
    if not isinstance(live, bool):  # "False" would count as true, and spend money
        raise LabError(f"LIVE must be True or False, not {live!r}.")
    if not isinstance(max_requests, int) or max_requests < 1:
        raise LabError(f"max_requests must be a whole number above 0, not {max_requests!r}.")
    OPEN.close()
    mock, key = Mock(), secrets.token_hex(16)
    scratch = OPEN.enter_context(tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True))
    OPEN.callback(os.chdir, Path.cwd())
    relay = None
    if live:
        try:
            relay = OPEN.enter_context(relayed(OUTSIDE, mock, max_requests))
        except ValueError as error:
            raise LabError(str(error)) from None
    server = OPEN.enter_context(serve(relay or mock, key=key))
    variables = environment(Path(scratch), server.url, key)
    for name in ("FORCE_COLOR", "CLICOLOR_FORCE"):  # Jupyter sets them, and the model would get the codes
        variables.pop(name, None)
    if relay:
        variables["MINICODER_MODEL"] = relay.model
    os.environ.clear()  # for good: a cell left over from a closed lab must not find a real key
    os.environ.update(variables)
    sys.stdin = Keyboard()
    import_from(this.folder)
    lab = Lab(this, Path(scratch), mock, relay, server.exchanges)
    lab.new_project({})
    return lab


def import_from(folder: Path) -> None:
    """Forget what was imported before, so that running the first cell again picks up a reader's edits."""
    for name in [name for name in sys.modules if name.partition(".")[0] in ("main", "minicoder")]:
        del sys.modules[name]
    sys.path[:] = [str(folder), *(entry for entry in sys.path if Path(entry).parent != STEPS)]
