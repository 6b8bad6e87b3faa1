"""End our commands even if we are killed outright, when no code of ours gets to run.

One idle shell reads a pipe, on which we list the commands that are running. However we die, the system
closes that pipe. If the last list is not empty, the shell then runs this file to end them.
On Windows, `windows_job.py` does this work.
"""

import atexit
import os
import signal
import subprocess
import sys
from contextlib import suppress

WATCH = """
while read -r line; do running=$line; done
test -z "$running" || exec "$@" $running
"""


class Lifeline:
    """Each command leads a session of its own, so its pid also names all that it starts."""

    def __init__(self) -> None:
        self.running: set[int] = set()
        self.watcher: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def add(self, pid: int) -> None:
        self.running.add(pid)
        self.send()

    def remove(self, pid: int) -> None:
        self.running.discard(pid)
        self.send()

    def send(self) -> None:
        line = " ".join(str(pid) for pid in self.running) + "\n"
        with suppress(OSError):  # if the watcher is gone or cannot start, the next call starts another
            if self.watcher is None or self.watcher.poll() is not None:
                self.watcher = start_watcher()
            assert self.watcher.stdin
            self.watcher.stdin.write(line.encode())

    def close(self) -> None:
        if self.watcher:
            self.watcher.communicate()


def start_watcher() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", WATCH, "minicoder-lifeline", sys.executable, "-I", "-S", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        start_new_session=True,  # a signal to our whole process group must not reach it
    )


def end_session(leader: int) -> None:
    """Kill a command's process group, and the groups that programs such as `timeout` made for themselves."""
    if sys.platform == "win32":
        return
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for pid in all_pids():
        with suppress(OSError):
            if os.getsid(pid) == leader:
                os.killpg(os.getpgid(pid), signal.SIGKILL)


def has_members(leader: int) -> bool:
    """Whether anything that a command started is still in its session."""
    if sys.platform == "win32":
        return False
    for pid in all_pids():
        with suppress(OSError):
            if os.getsid(pid) == leader:
                return True
    return False


def all_pids() -> list[int]:
    names = []
    with suppress(OSError):
        if sys.platform == "linux":
            names = os.listdir("/proc")
        else:
            listing = subprocess.run(["/bin/ps", "-A", "-o", "pid="], capture_output=True, text=True)
            names = listing.stdout.split()
    return [int(name) for name in names if name.isdigit()]


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        end_session(int(argument))
