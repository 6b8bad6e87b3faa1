from contextlib import ExitStack, closing

import pytest

from course.chapters import chapter
from tests.faults.terminal import Terminal


@pytest.fixture
def start_python(forks, root, mock_model):
    if forks is None:
        pytest.skip("needs fork and a POSIX terminal")
    with ExitStack() as stack:

        def start(*arguments, **conditions):
            return stack.enter_context(closing(Terminal(forks, arguments, root, **conditions)))

        yield start


@pytest.fixture
def launch(start_python):
    """Start a chapter, by its number, or the "full" agent. With `yes`, it asks before nothing."""

    def launch(which, *arguments, yes=True, **conditions):
        if yes and which != 1:
            arguments += ("--yes",) if which in (2, 3, 4, 5) else ("--permission-mode=bypassPermissions",)
        program = ["-m", "minicoder"] if which == "full" else [chapter(which).main]
        return start_python(*program, *arguments, **conditions)

    return launch
