"""Start an agent as a real process on a real terminal, without paying for its imports every time.

Run as a script, this is the server: it imports everything once, and forks for each line that it reads.
"""

import gc
import json
import os
import runpy
import select
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

PRELOADED = ("anthropic", "anthropic.resources", "minicoder.cli", "minicoder.headless", "tree_sitter_bash")


class Forks:
    """One agent at a time."""

    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        env = {"PYTHONPATH": str(Path(__file__).parents[2] / "python"), "PATH": os.environ["PATH"]}
        self.server = subprocess.Popen([sys.executable, "-P", __file__], text=True, env=env, **pipes)
        self.pid = None

    def start(self, script, arguments, root, encoding="utf-8", max_file_bytes=None):
        self.terminal, far_end = os.openpty()
        job = [str(script), arguments, str(root), dict(os.environ), os.ttyname(far_end)]
        print(json.dumps([*job, encoding, max_file_bytes]), file=self.server.stdin, flush=True)
        self.pid, self.screen, self.seen = int(self.server.stdout.readline()), "", 0
        os.close(far_end)
        return self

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
        stat = Path(f"/proc/{self.pid}/stat")
        for _ in range(3):  # one look may catch it waiting for a lock, on its way to the read
            time.sleep(0.02)
            self.until(lambda: not stat.exists() or stat.read_text().rpartition(")")[2].split()[0] == "S")
        self.type("\x03")

    def wait(self):
        while self.read():
            pass
        os.close(self.terminal)
        self.pid = None
        return int(self.server.stdout.readline())

    def kill(self):
        if self.pid:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self.wait()

    def close(self):
        self.kill()
        self.server.communicate()


def become(script, arguments, root, env, terminal, encoding, max_file_bytes):
    import resource

    screen = os.open(terminal, os.O_RDWR | os.O_NOCTTY)
    print(os.getpid(), flush=True)
    os.login_tty(screen)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, 1, encoding, closefd=False) for number, mode in enumerate("rww")
    )
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    os.chdir(root)
    os.environ.update(env)
    if max_file_bytes is not None:
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    if Path(script).name != "__main__.py":  # a chapter has a package of its own by the same name
        for name in [name for name in sys.modules if name.partition(".")[0] == "minicoder"]:
            del sys.modules[name]
        sys.path.insert(0, str(Path(script).parent))
    sys.argv = [script, *arguments]
    runpy.run_path(script, run_name="__main__")


def serve():
    for name in PRELOADED:
        import_module(name)
    gc.freeze()
    for line in sys.stdin:
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
            continue
        code = 0
        try:
            become(*json.loads(line))
        except SystemExit as ending:
            code = ending.code or 0
            if isinstance(ending.code, str):  # as Python itself would
                print(ending.code, file=sys.stderr)
                code = 1
        except BaseException:
            code = 1
            traceback.print_exc()
        sys.stdout.flush()
        os._exit(code)


if __name__ == "__main__":
    serve()
