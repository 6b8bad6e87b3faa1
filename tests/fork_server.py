"""A Python that has done the slow imports, and forks for each command that `tests/forks.py` sends it."""

import asyncio
import atexit
import gc
import io
import json
import os
import resource
import runpy
import select
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]
LIBRARY_PATH = list(sys.path)
OUR_PACKAGES = ("minicoder", "mock_model")
PRELOADED = ("minicoder.cli", "minicoder.headless", "tree_sitter_bash")


def preload():
    gc.disable()
    sys.path[:0] = [str(ROOT), str(ROOT / "python")]
    for name in PRELOADED:
        import_module(name)
    asyncio.run(rehearse())
    gc.freeze()
    gc.enable()


async def rehearse():
    """The SDK and the mock leave much of their loading until the first request, so make one."""
    import anthropic

    from mock_model.mock import Mock
    from mock_model.server import serve

    read = {"type": "object", "properties": {"file_path": {"type": "string"}}}
    request = {
        "model": "mock",
        "max_tokens": 2000,
        "tools": [{"name": "Read", "input_schema": read}],
        "messages": [{"role": "user", "content": "Read a.txt"}],
        "thinking": {"type": "adaptive", "display": "summarized"},
    }
    with serve(Mock()) as server:
        async with anthropic.AsyncAnthropic(base_url=server.url, api_key="any") as client:
            (await client.messages.create(**request)).to_dict()
            async for event in await client.messages.create(**request, stream=True):
                event.to_dict()


def fork_on_demand(listener):
    """In each fork, this returns the connection that asked for it. The server ends when its input does."""
    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    running = {}
    while True:
        ready, _, _ = select.select([sys.stdin, alarm, listener], [], [])
        if sys.stdin in ready:
            for pid in running:
                os.kill(pid, signal.SIGKILL)
            os._exit(0)
        if alarm in ready:
            alarm.recv(4096)
            report_exits(running)
        if listener in ready:
            connection, _ = listener.accept()
            pid = os.fork()
            if pid == 0:
                break
            running[pid] = connection
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for each in (alarm, bell, listener, *running.values()):
        each.close()
    return connection


def report_exits(running):
    for pid in list(running):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with running.pop(pid) as connection, suppress(OSError):
                connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def take_job(connection):
    """Take on the caller's streams, folder and variables, and return the arguments for `python`."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection, connection.makefile("rb") as lines:
        job = json.loads(lines.readline())
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        if job["new_session"] and os.isatty(0):
            os.login_tty(os.dup(0))
        elif job["new_session"]:
            os.setsid()
        connection.sendall(b"%d\n" % os.getpid())  # only now may the caller signal its group
    os.chdir(job["cwd"])
    os.environ.clear()
    os.environ.update(job["env"])
    tempfile.tempdir = None
    sys.dont_write_bytecode = bool(os.environ.get("PYTHONDONTWRITEBYTECODE"))
    if job["max_file_bytes"] is not None:
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (job["max_file_bytes"], job["max_file_bytes"]))
    return job["arguments"]


def open_streams(*, unbuffered):
    encoding, _, errors = os.environ.get("PYTHONIOENCODING", "utf-8").partition(":")

    def text(number, mode, errors):
        raw = unbuffered and mode == "wb"
        binary = os.fdopen(number, mode, 0 if raw else -1, closefd=False)
        by_line = number == 2 or binary.isatty()
        return io.TextIOWrapper(binary, encoding, errors, "\n", line_buffering=by_line, write_through=raw)

    sys.stdin = sys.__stdin__ = text(0, "rb", errors or "strict")
    sys.stdout = sys.__stdout__ = text(1, "wb", errors or "strict")
    sys.stderr = sys.__stderr__ = text(2, "wb", "backslashreplace")


def set_path(first):
    """Our own packages stay loaded only if this path leads to them: a chapter has its own `minicoder`."""
    given = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    sys.path[:] = [first, *given, *LIBRARY_PATH]
    for package in OUR_PACKAGES:
        found = PathFinder.find_spec(package)
        if found is None or found.origin != sys.modules[package].__file__:
            for name in list(sys.modules):
                if name.partition(".")[0] == package:
                    del sys.modules[name]


def pass_on_the_favour(address):
    """The agents that run.py starts are forks too."""
    forks = runpy.run_path(str(ROOT / "tests/forks.py"))
    stand_in = forks["Forks"](address).as_subprocess()
    for name in forks["LAUNCHERS"]:
        import_module(name).subprocess = stand_in


def run_python(arguments, address):
    open_streams(unbuffered=arguments[0] == "-u" or bool(os.environ.get("PYTHONUNBUFFERED")))
    match arguments[1:] if arguments[0] == "-u" else arguments:
        case ["-c", source, *rest]:
            sys.argv = ["-c", *rest]
            set_path("")
            main = sys.modules["__main__"] = ModuleType("__main__")
            exec(compile(source, "<string>", "exec"), vars(main))
        case ["-m", module, *rest]:
            sys.argv = ["-m", *rest]
            set_path(os.getcwd())
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *rest]:
            sys.argv = [script, *rest]
            set_path(str(Path(script).resolve().parent))
            if Path(script).name == "run.py":
                pass_on_the_favour(address)
            runpy.run_path(os.path.abspath(script), run_name="__main__")


def exit_code(arguments, address):
    """As Python itself would end."""
    try:
        run_python(arguments, address)
    except SystemExit as ending:
        if ending.code is None or isinstance(ending.code, int):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        return -signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1
    return 0


def leave():
    """The last of the exit handlers. It spares a fork the slow taking apart of every module."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(ValueError):  # the program has closed it
            stream.flush()
    if code < 0:
        signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


if __name__ == "__main__":
    code = 1
    atexit.register(leave)
    listener = socket.socket(fileno=int(sys.argv[1]))
    address = listener.getsockname()
    preload()
    code = exit_code(take_job(fork_on_demand(listener)), address)
