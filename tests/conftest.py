"""Every test runs with a scratch HOME and no provider settings, whatever the machine has."""

import gc
import os
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from filelock import FileLock

from tests.forks import LAUNCHERS, serving

pytest_plugins = ["mock_model.fixture"]

OUTSIDE = ("ANTHROPIC_", "OPENAI_", "CLAUDE", "MINICODER_", "XDG_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("MINICODER_HOME", str(folder / "state"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return folder


@pytest.fixture
def root(tmp_path):
    """An empty project folder, with a space in its path."""
    folder = tmp_path.resolve() / "my project"
    folder.mkdir()
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collecting imports thousands of modules, which the garbage collector would walk again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def forks():
    """None on Windows."""
    if hasattr(os, "fork"):
        with serving() as forks:
            yield forks
    else:
        yield None


@pytest.fixture
def quick_starts(forks, monkeypatch):
    """Demos, the grader and the book's blocks start Python as forks. Gives a `subprocess` that does too."""
    if forks is None:
        return subprocess
    for module in (*LAUNCHERS, "course.book.runs"):
        monkeypatch.setattr(f"{module}.subprocess", forks.as_subprocess())
    return forks.as_subprocess()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of the built book. The first worker to need it builds it for all."""
    from course.book.site import mkdocs

    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    with FileLock(shared / "site.lock"):
        if not (shared / "site").exists():
            assert mkdocs("build", "--strict", "--site-dir", str(shared / "unfinished site")) == 0
            (shared / "unfinished site").rename(shared / "site")
    return shared / "site"


@pytest.fixture
async def agent(root, mock_model):
    """Opens the full agent in `root`, on the strict mock. `chat.shown` and `chat.asked` record the rest."""
    from minicoder.chat import open_chat
    from minicoder.options import Options
    from minicoder.question import Answer

    async with AsyncExitStack() as stack:

        async def start(*answers, custom=(), **options):
            shown, asked, waiting = [], [], list(answers)

            async def ask(question):
                asked.append(question)
                word = waiting.pop(0) if waiting else None
                return Answer(tuple(each for each in question.options if word and word in each)[:1])

            opening = open_chat(Options(root, **options), ask, lambda event, _: shown.append(event), custom)
            chat = await stack.enter_async_context(opening)
            chat.shown, chat.asked = shown, asked
            return chat

        start.close = stack.aclose
        yield start
