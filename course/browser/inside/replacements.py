"""Everything that is replaced, in one list. The chapters and `run.py` run on top of this as they are."""

import asyncio
import asyncio.events
import asyncio.runners
import atexit
import gc
import os
import signal
import site
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from types import FrameType, ModuleType
from typing import Any

from course import bootstrap
from course.browser.inside import children, loop, transports
from course.browser.inside.kernel import kernel
from course.chapters import chapters


class Timer:
    def __init__(self, interval: float, function: Callable[..., object], args: Sequence[Any] = ()) -> None:
        self.interval = interval
        self.action = partial(function, *args)
        self.is_cancelled = False

    def start(self) -> None:
        kernel.in_background(self.run)

    def run(self) -> None:
        if not kernel.wait(lambda: self.is_cancelled, self.interval):
            self.action()

    def cancel(self) -> None:
        self.is_cancelled = True


def set_handler(number: int, handler: Any) -> Any:
    previous = get_handler(number)
    kernel.process.handlers[number] = handler
    return previous


def get_handler(number: int) -> Any:
    return kernel.process.handlers.get(number, signal.SIG_DFL)


def sleep(seconds: float) -> None:
    kernel.wait(lambda: False, seconds)


def at_exit(function: Callable[..., object], *arguments: Any, **named: Any) -> Callable[..., object]:
    if function is not gc.freeze:  # this Python goes on, and must still collect the process's garbage
        kernel.process.at_exit.append(partial(function, *arguments, **named))
    return function


def current_frames() -> dict[int | None, FrameType | None]:
    return {threading.main_thread().ident: kernel.process.waiting_at}


def ensure(needs: Sequence[str]) -> None:
    if not set(needs) <= set(chapters()[-1].needs):
        raise ValueError("The browser has only the chapters and the mock. Download the folder to run this.")


def replace(module: ModuleType, **attributes: object) -> None:
    vars(module).update(attributes)


def without_uvicorn() -> ModuleType:
    """mock_model/server.py, whose web server needs sockets and is not shipped."""
    for name in ("uvicorn", "uvicorn.protocols.http.h11_impl"):
        sys.modules[name] = ModuleType(name)
        replace(sys.modules[name], H11Protocol=object)
    return import_module("mock_model.server")


def install() -> None:
    signal.signal(signal.SIGALRM, kernel.interrupt_busy_code)  # the worker sends it
    replace(signal, signal=set_handler, getsignal=get_handler, raise_signal=kernel.handle)
    replace(os, killpg=kernel.kill_tree, _exit=kernel.exit, getpid=lambda: kernel.process.pid)
    replace(os, system=partial(subprocess.call, shell=True))
    replace(sys, executable="/usr/bin/python", _current_frames=current_frames)
    replace(site, USER_BASE="/home/pyodide/.local")
    replace(time, sleep=sleep)
    replace(atexit, register=at_exit)
    replace(threading, Timer=Timer)
    replace(subprocess, Popen=children.Popen)
    replace(asyncio.events, new_event_loop=loop.Loop)
    replace(asyncio.events, set_event_loop=lambda loop: None)  # Pyodide's must stay the default
    replace(asyncio, new_event_loop=loop.Loop, run=asyncio.runners.run, sleep=asyncio.tasks.sleep)
    replace(asyncio, create_subprocess_exec=loop.create_subprocess_exec)
    replace(bootstrap, ensure=ensure)

    sys.modules["httpx2_jsfetch"] = transports
    from course.browser.inside import network

    replace(socket, create_server=network.Listener)
    replace(without_uvicorn(), running=network.running)
