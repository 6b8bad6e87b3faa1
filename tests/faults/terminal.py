"""An agent, or `python` with any arguments, as a real process on a real terminal."""

import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path

from course.chapters import PACKAGE


class Terminal:
    def __init__(self, forks, arguments, root, encoding="utf-8", max_file_bytes=None):
        self.terminal, far_end = os.openpty()
        self.screen, self.seen = "", 0
        env = os.environ | {"PYTHONPATH": str(PACKAGE.parent), "PYTHONIOENCODING": encoding}
        env.pop("PYTHONUNBUFFERED", None)  # it would hide output that is never flushed
        self.process = forks.start(
            [sys.executable, *arguments],
            cwd=root,
            env=env,
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            start_new_session=True,
            max_file_bytes=max_file_bytes,
        )
        os.close(far_end)

    def read(self, seconds=None):
        """Add what was printed to `screen`. False once nobody has the terminal open."""
        if not select.select([self.terminal], [], [], seconds)[0]:
            return True
        with suppress(OSError):
            self.screen += (data := os.read(self.terminal, 65536)).decode(errors="replace")
            return bool(data)
        return False

    def until(self, condition):
        while not condition():
            assert self.read(0.002) or condition(), self.screen

    def expect(self, words):
        self.until(lambda: words in self.screen[self.seen :])
        self.seen = self.screen.index(words, self.seen) + len(words)

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def interrupt(self):
        """Press Ctrl+C once the agent is waiting, as it is by the time that a person reacts.

        Python runs a signal's handler between instructions. If the signal comes in the microseconds
        between the last of them and a blocking read, the handler runs only when that read returns.
        """
        stat = Path(f"/proc/{self.process.pid}/stat")
        for _ in range(3):  # one look may catch it waiting for a lock, on its way to the read
            time.sleep(0.02)
            self.until(lambda: not stat.exists() or stat.read_text().rpartition(")")[2].split()[0] == "S")
        self.type("\x03")

    def wait(self):
        while self.read():
            pass
        return self.process.wait()

    def kill(self):
        self.process.kill()
        self.wait()

    def close(self):
        self.kill()
        os.close(self.terminal)
