"""Launch a Python agent as a real process, forked from one that has already imported the SDK."""

import multiprocessing
import os
import runpy
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

PRELOADED = ["anthropic", "anthropic.resources", "minicoder.cli", "minicoder.headless", __name__]


class Forked:
    """As much of a Popen as the grader uses."""

    def __init__(self, argv, folder, env, output):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        with Connection(os.dup(output)) as pipe:
            self.process = context.Process(target=become, args=(argv[1:], folder, env, pipe))
            self.process.start()
        self.pid = self.process.pid

    def poll(self):
        return self.process.exitcode

    def wait(self):
        self.process.join()


def become(argv, folder, env, pipe):
    os.setsid()
    for number in (1, 2):
        os.dup2(pipe.fileno(), number)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    if Path(argv[0]).name == "main.py":  # a chapter has a package of its own by the same name
        for name in [name for name in sys.modules if name.partition(".")[0] == "minicoder"]:
            del sys.modules[name]
        sys.path.insert(0, str(Path(argv[0]).parent))
    runpy.run_path(argv[0], run_name="__main__")
