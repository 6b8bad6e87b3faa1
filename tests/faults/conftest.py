from contextlib import ExitStack, closing

import pytest

from course.chapters import PACKAGE, chapter
from tests.faults.terminal import Terminal


@pytest.fixture
def start_script(forks, root, mock_model):
    if forks is None:
        pytest.skip("needs fork and a POSIX terminal")
    with ExitStack() as stack:

        def start(script, arguments, **conditions):
            return stack.enter_context(closing(Terminal(forks, script, arguments, root, **conditions)))

        yield start


@pytest.fixture
def launch(start_script):
    """Start a chapter, by its number, or the "full" agent. With `yes`, it asks before nothing."""

    def launch(which, *arguments, yes=True, **conditions):
        if yes and which != 1:
            arguments += ("--yes",) if which in (2, 3, 4, 5) else ("--permission-mode=bypassPermissions",)
        script = PACKAGE / "__main__.py" if which == "full" else chapter(which).main
        return start_script(script, arguments, **conditions)

    return launch
