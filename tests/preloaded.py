"""Start a demo's agent from a process that has already imported the SDK, which is most of a start's cost."""

import gc
import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
from pathlib import Path

AVAILABLE = "forkserver" in multiprocessing.get_all_start_methods()


class Preloaded:
    """As much of `subprocess.Popen` as `course.stage` uses, for `python -u SCRIPT ...` with no input."""

    def __init__(self, argv, cwd, env, stdin):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["anthropic", "pydantic", "tests.preloaded"])
        self.folder = tempfile.TemporaryDirectory()
        self.process = context.Process(target=become, args=(argv[2:], cwd, env, self.folder.name))
        self.process.start()
        self.returncode = None

    def communicate(self):
        self.process.join()
        self.returncode = self.process.exitcode
        with self.folder:
            for name, stream in (("out", sys.stdout), ("err", sys.stderr)):
                print(Path(self.folder.name, name).read_text("utf-8", "replace"), end="", file=stream)

    def kill(self):
        self.process.kill()


def become(argv, cwd, env, folder):
    gc.freeze()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(Path(folder, name), os.O_WRONLY | os.O_CREAT), number)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for name in [name for name in sys.modules if name.partition(".")[0] == "minicoder"]:
        del sys.modules[name]  # the grader's tests share this fork server, and preload the full agent
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")
