"""One launch of the agent: start it, keep the end of what it prints, and leave nothing of it running."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

KEPT_BYTES = 4000
KEPT_LINES = 8
PROC = Path("/proc")


def spawn(argv: list[str], folder: Path, env: dict[str, str], output: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        argv,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )


class Process:
    def __init__(self, argv: list[str], folder: Path, env: dict[str, str]) -> None:
        self.folder = folder
        self.printed = b""
        self.cleared_away = False
        ours, theirs = os.pipe()
        self.reader = threading.Thread(target=self.collect, args=[ours], daemon=True)
        self.reader.start()
        try:
            self.child = spawn(argv, folder, env, theirs)
        finally:
            os.close(theirs)

    def collect(self, pipe: int) -> None:
        with open(pipe, "rb", buffering=0) as output:
            for data in iter(lambda: output.read(65536), b""):
                self.printed = (self.printed + data)[-KEPT_BYTES:]

    def exit_code(self) -> int | None:
        return self.child.poll()

    def last_lines(self) -> str:
        self.reader.join(0.2)
        return "\n".join(self.printed.decode(errors="replace").strip().splitlines()[-KEPT_LINES:])

    def interrupt(self) -> None:
        """Press Ctrl+C. Windows cannot do that to one program alone, so there it is ended outright."""
        if sys.platform == "win32":
            self.end()
        else:
            with suppress(OSError):
                os.killpg(self.child.pid, signal.SIGINT)

    def end(self) -> None:
        if self.cleared_away:  # by now its number may be another process's
            return
        self.cleared_away = True
        running = self.exit_code() is None
        if sys.platform == "win32":
            if running:
                taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill")
                subprocess.run([taskkill, "/T", "/F", "/PID", str(self.child.pid)], capture_output=True)
                self.child.kill()  # taskkill may have failed, and we are about to wait
        else:
            with suppress(OSError):
                os.killpg(self.child.pid, signal.SIGSTOP)  # so that it starts nothing while we look
            doomed = working_in(self.folder)
            if running:
                doomed += descendants(self.child.pid)
            for pid in [-self.child.pid, *doomed]:  # a negative number names a process group
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
        self.child.wait()


def descendants(ancestor: int) -> list[int]:
    """An agent gives its commands process groups of their own, so ending its group is not enough."""
    parent_of = parents()
    family = [ancestor]
    for member in family:
        family += [pid for pid, parent in parent_of.items() if parent == member]
    return family


def parents() -> dict[int, int]:
    found = {}
    if sys.platform == "linux":  # where a small container may have no ps
        for entry in PROC.glob("[0-9]*"):
            with suppress(OSError, IndexError):
                found[int(entry.name)] = int((entry / "stat").read_bytes().rpartition(b")")[2].split()[1])
    else:
        listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, text=True)
        for line in listing.stdout.splitlines():
            pid, parent = line.split()
            found[int(pid)] = int(parent)
    return found


def working_in(folder: Path) -> list[int]:
    """What a crashed agent started has lost its parent, but Linux can tell that it is in the project."""
    found = []
    for entry in PROC.glob("[0-9]*"):
        with suppress(OSError):
            if (entry / "cwd").readlink().is_relative_to(folder):
                found.append(int(entry.name))
    return found
