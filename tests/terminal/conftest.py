"""A pseudo-terminal with a screen that tests can read."""

import os
import sys
import time

import pytest

MINICODER = ("-m", "minicoder", "--mock")
PATIENCE_SECONDS = 60


class Window:
    def __init__(self, arguments, root, columns, env):
        import pexpect
        import pyte

        self.raw = b""
        self.screen = pyte.HistoryScreen(columns, 24, history=10_000)
        self.stream = pyte.ByteStream(self.screen)
        env = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "", "PYTHONIOENCODING": "utf-8", **env}
        self.child = pexpect.spawn(sys.executable, arguments, cwd=root, env=env, dimensions=(24, columns))
        self.child.delaybeforesend = None

    def pump(self):
        import pexpect

        try:
            data = self.child.read_nonblocking(65536, 0.02)
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        self.raw += data
        self.stream.feed(data)
        return True

    @property
    def text(self):
        width = range(self.screen.columns)
        gone = ["".join(row[x].data for x in width) for row in self.screen.history.top]
        return "\n".join(row.rstrip() for row in [*gone, *self.screen.display]).rstrip()

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.pump() or not holds():
            assert time.monotonic() < deadline, self.text

    def see(self, words):
        self.until(lambda: words in self.text)

    def type(self, keys):
        self.child.send(keys)

    def enter(self, line):
        """Wait for the run to end first: a line typed sooner would steer it."""
        self.until(lambda: "Esc stops" not in self.text)
        self.type(line + "\r")

    def exit_code(self):
        self.until(lambda: not self.child.isalive())
        while self.pump():
            pass
        return self.child.exitstatus


@pytest.fixture
def launch(root):
    if sys.platform == "win32":
        pytest.skip("needs a pseudo-terminal")
    windows = []

    def start(*arguments, program=MINICODER, columns=80, ready="| context", **env):
        windows.append(Window([*program, *arguments], root, columns, env))
        windows[-1].see(ready)
        return windows[-1]

    yield start
    for window in windows:
        window.child.close(force=True)
