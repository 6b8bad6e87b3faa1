"""Start `python` as a real process without paying for its imports, which are most of a launch's cost.

A fork has libraries loaded that it never asked for. So a test of start-up, or of what gets imported, uses
`subprocess` itself.
"""

import json
import os
import select
import signal
import site
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

LAUNCHERS = ("course.stage", "course.grader.process")  # the modules that start agents


@contextmanager
def serving():
    """Gives the Forks of a new server. There is no wait for it: the socket queues the first command."""
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/forks"
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            env = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONUSERBASE": site.getuserbase()}
            env["no_proxy"] = "*"  # or macOS is asked for its proxies, after which a fork is not safe
            script = Path(__file__).with_name("fork_server.py")
            server = subprocess.Popen(
                [sys.executable, "-P", script, str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=env,
            )
        with server:
            yield Forks(address)


def can_fork(argv):
    """Only for this Python, and with no option that must be given as it starts."""
    if str(argv[0]) != sys.executable:
        return False
    return argv[1] in ("-u", "-c", "-m") or not str(argv[1]).startswith("-")


class Forks:
    """As much of `subprocess` as the tests and the course use. What cannot be a fork goes to the real one."""

    def __init__(self, address):
        self.address = address

    def as_subprocess(self):
        return SimpleNamespace(**vars(subprocess) | {"Popen": self.start, "run": self.run})

    def start(self, argv, **options):
        if can_fork(argv):
            return Fork(self.address, argv, **options)
        return subprocess.Popen(argv, **options)

    def run(self, argv, **options):
        if can_fork(argv):
            return self.run_fork(argv, **options)
        return subprocess.run(argv, **options)

    def run_fork(
        self, argv, *, input, capture_output=False, stdout=None, stderr=None, encoding, timeout=None, **where
    ):
        """Text only, with both outputs kept: apart, or with `stderr=STDOUT` together."""
        assert capture_output or (stdout, stderr) == (subprocess.PIPE, subprocess.STDOUT)
        with (
            tempfile.TemporaryFile("w+", encoding=encoding) as out,
            tempfile.TemporaryFile("w+", encoding=encoding) as err,
        ):
            streams = {"stdout": out.fileno(), "stderr": (err if capture_output else out).fileno()}
            fork = Fork(self.address, argv, stdin=subprocess.PIPE, **streams, **where)
            try:
                fork.communicate(input.encode(encoding), timeout)
            finally:
                fork.kill()
            out.seek(0)
            err.seek(0)
            return subprocess.CompletedProcess(argv, fork.returncode, out.read(), err.read())


class Fork:
    """Like a Popen. A stream is a file descriptor, or None for ours; the input may be PIPE or DEVNULL too."""

    def __init__(
        self,
        address,
        argv,
        *,
        cwd=None,
        env=None,
        stdin=None,
        stdout=None,
        stderr=None,
        start_new_session=False,
        max_file_bytes=None,
    ):
        self.args, self.returncode, self.stdin = argv, None, None
        job = {
            "arguments": [str(word) for word in argv[1:]],
            "cwd": os.path.abspath(cwd or "."),
            "env": dict(os.environ if env is None else env),
            "new_session": start_new_session,  # a terminal on its input becomes that session's
            "max_file_bytes": max_file_bytes,
        }
        self.connection = socket.socket(socket.AF_UNIX)
        self.connection.connect(address)
        with ExitStack() as stack:
            if stdin == subprocess.PIPE:
                stdin, ours = os.pipe()
                stack.callback(os.close, stdin)
                self.stdin = os.fdopen(ours, "wb")
            elif stdin == subprocess.DEVNULL:
                stdin = stack.enter_context(open(os.devnull, "rb")).fileno()
            socket.send_fds(self.connection, [b"."], [stdin or 0, stdout or 1, stderr or 2])
        self.connection.sendall(json.dumps(job).encode() + b"\n")
        self.pid = self.read_number()

    def read_number(self):
        with self.connection.makefile("rb", buffering=0) as lines:  # a buffer could take the next one too
            return int(lines.readline())

    def poll(self, seconds=0):
        if self.returncode is None and select.select([self.connection], [], [], seconds)[0]:
            self.returncode = self.read_number()
            self.connection.close()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, input=b"", timeout=None):
        if self.stdin:
            with suppress(BrokenPipeError), self.stdin:
                self.stdin.write(input)
        self.wait(timeout)

    def kill(self):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
