"""A fork behaves as `python` does, or the tests that use one would prove little."""

import os
import subprocess
import sys

import pytest

from course.chapters import chapter

PROGRAMS = [
    "import sys; print(sys.argv, sys.stdin.read(), repr(sys.path[0])); sys.exit(3)",
    "import os; print(os.getcwd(), os.getenv('GIVEN'), os.getenv('HOME'))",
    "raise SystemExit('a reason')",
    "import atexit; atexit.register(print, 'last'); 1 / 0",
    "import threading; threading.Timer(0.01, print, ['late']).start()",
    "raise KeyboardInterrupt",
    "import os; print('never flushed'); os._exit(0)",
    "import minicoder; print(minicoder.__file__)",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_fork_prints_and_ends_as_python_does(program, quick_starts, root):
    env = os.environ | {"GIVEN": "yes", "PYTHONPATH": str(chapter(2).folder), "PYTHONUNBUFFERED": ""}

    def outcome(launcher):
        argv = [sys.executable, "-c", program, "an argument"]
        done = launcher.run(argv, cwd=root, env=env, input="typed", capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout, done.stderr.splitlines()[-1:]

    assert outcome(quick_starts) == outcome(subprocess)
