import os

import pytest

from course.chapters import PACKAGE, chapter
from tests.faults.forks import Forks


@pytest.fixture(scope="package")
def forks():
    if not hasattr(os, "fork"):
        pytest.skip("needs fork and a POSIX terminal")
    yield (made := Forks())
    made.close()


@pytest.fixture
def launch(forks, root, mock_model):
    """Start a chapter, by its number, or the "full" agent. With `yes`, it asks before nothing."""

    def launch(which, *arguments, yes=True, on=forks, **conditions):
        if yes and which != 1:
            arguments += ("--yes",) if which in (2, 3, 4, 5) else ("--permission-mode=bypassPermissions",)
        script = PACKAGE / "__main__.py" if which == "full" else chapter(which).main
        return on.start(script, arguments, root, **conditions)

    yield launch
    forks.kill()
