"""Processes and threads, inside one Python that has neither.

A thread is a WebAssembly stack, which the browser sets aside while it waits. Only one runs at a time. A
process is the part of Python's state that is swapped when the next thread belongs to another program.
"""

import asyncio
import contextvars
import itertools
import os
import signal
import sys
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from types import FrameType, ModuleType
from typing import Any, NoReturn

import host
from pyodide.ffi import run_sync

from course.browser.inside import imports

Condition = Callable[[], object]

SLICE_SECONDS = 0.05  # how long threads may run before the browser gets to deliver messages and timers
SWAPPED = {
    sys: ("argv", "path", "excepthook", "stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__"),
    warnings: ("filters", "showwarning", "_showwarnmsg_impl"),
}
PIDS = itertools.count(100)


@dataclass(eq=False)
class Process:
    folder: str
    environment: dict[bytes, bytes]
    files: list[Any]  # standard input, output and error, as bytes
    parent: "Process | None" = None
    pid: int = field(default_factory=lambda: next(PIDS))
    code: int | None = None
    state: dict[tuple[ModuleType, str], Any] = field(default_factory=dict)
    modules: dict[str, ModuleType] = field(default_factory=dict)
    handlers: dict[int, Any] = field(default_factory=lambda: {signal.SIGINT: signal.default_int_handler})
    signals: list[int] = field(default_factory=list)  # sent, and not yet handled
    at_exit: list[Callable[[], object]] = field(default_factory=list)
    waiting_at: FrameType | None = None  # where its main thread is

    def has_ended(self) -> bool:
        return self.code is not None

    def descends_from(self, pid: int) -> bool:
        if self.pid == pid:
            return True
        return self.parent is not None and self.parent.descends_from(pid)


@dataclass(eq=False)
class Thread:
    process: Process
    work: Callable[[], object]
    is_main: bool = False

    def is_signalled(self) -> bool:
        return self.is_main and bool(self.process.signals)


def swapped_state() -> dict[tuple[ModuleType, str], Any]:
    return {(module, name): getattr(module, name) for module, names in SWAPPED.items() for name in names}


def sleep_until(alarm: Any) -> None:
    """Each thread has an event loop of its own, which Pyodide would hand on to the next."""
    loop, hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
    asyncio._set_running_loop(None)
    run_sync(alarm.rung)
    asyncio._set_running_loop(loop)
    sys.set_asyncgen_hooks(*hooks)


def can_be_set_aside(frame: FrameType) -> bool:
    """Only a program's own code can: a library may hold a lock, and the kernel may be half way through."""
    file = frame.f_code.co_filename
    is_generated = file.startswith("<") and frame.f_globals.get("__name__") != "__main__"
    if is_generated or imports.is_library(file):
        return False
    # The garbage collector can run a program's code anywhere, even outside all threads.
    callers = [caller.f_code for caller, _ in traceback.walk_stack(frame)]
    return [code.co_name for code in callers if code.co_filename == __file__] == ["run_next"]


class Kernel:
    def __init__(self) -> None:
        self.first_state = swapped_state()
        self.thread = Thread(Process("/", {}, []), lambda: None)
        self.processes: list[Process] = []
        self.unstarted: deque[Thread] = deque()
        self.waiting: dict[Thread, tuple[Condition, Any]] = {}
        self.slice_ends = 0.0

    @property
    def process(self) -> Process:
        return self.thread.process

    def launch(self, process: Process, work: Callable[[], object]) -> None:
        process.state = dict(self.first_state)
        process.state[warnings, "filters"] = list(self.first_state[warnings, "filters"])
        self.processes.append(process)
        self.start(Thread(process, work, is_main=True))

    def start(self, thread: Thread) -> None:
        self.unstarted.append(thread)
        host.newStack()  # which calls run_next, once the running thread waits

    def in_background(self, work: Callable[[], object]) -> None:
        self.start(Thread(self.process, work))

    def run_next(self) -> None:
        thread = self.unstarted.popleft()
        if thread.process.has_ended():
            return
        self.switch_to(thread)
        asyncio._set_running_loop(None)
        try:
            contextvars.Context().run(thread.work)
        finally:
            self.wake()

    def switch_to(self, thread: Thread) -> None:
        old, new = self.process, thread.process
        self.thread = thread
        if old is new:
            return
        old.state = swapped_state()
        old.modules = imports.take_private_modules()
        with suppress(OSError):  # the folder may be gone
            old.folder = os.getcwd()
        for (module, name), value in new.state.items():
            setattr(module, name, value)
        sys.modules.update(new.modules)
        os.environ._data = new.environment  # type: ignore[attr-defined]
        with suppress(OSError):
            os.chdir(new.folder)

    def wake(self) -> None:
        """Call it after anything that a thread may be waiting for."""
        for thread, (condition, alarm) in list(self.waiting.items()):
            if condition() or thread.is_signalled():
                del self.waiting[thread]
                alarm.ring()

    def wait(self, condition: Condition, seconds: float | None = None) -> bool:
        """Let other threads run until the condition holds. False if the time ran out first."""
        if self.thread.is_main:
            self.process.waiting_at = sys._getframe(1)
        deadline = None if seconds is None else time.monotonic() + seconds
        self.share_time()
        while not condition():
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                return False
            self.set_aside(condition, left)
        return True

    def share_time(self) -> None:
        if time.monotonic() > self.slice_ends:
            self.set_aside(lambda: False, 0)
            self.slice_ends = time.monotonic() + SLICE_SECONDS

    def interrupt_busy_code(self, number: int, frame: FrameType | None) -> None:
        """So that an endless loop stalls nobody else."""
        if frame is None or not can_be_set_aside(frame):
            return
        if self.thread.is_main:
            self.process.waiting_at = frame
        self.share_time()

    def set_aside(self, condition: Condition, seconds: float | None) -> None:
        thread = self.thread
        alarm = host.alarm(seconds)
        self.waiting[thread] = (condition, alarm)
        self.wake()
        sleep_until(alarm)
        self.waiting.pop(thread, None)
        if thread.process.has_ended():
            self.never_return()
        self.switch_to(thread)
        while thread.is_signalled():
            self.handle(thread.process.signals.pop(0))

    def never_return(self) -> NoReturn:
        """A killed thread must not even run its `finally` blocks."""
        self.wake()
        while True:
            sleep_until(host.alarm(None))

    def handle(self, number: int) -> None:
        handler = self.process.handlers.get(number, signal.SIG_DFL)
        if callable(handler):
            handler(number, sys._getframe(1))
        elif handler == signal.SIG_DFL:
            self.exit(-number)

    def end(self, process: Process, code: int) -> None:
        if process.has_ended():
            return
        process.code = code
        self.processes.remove(process)
        for file in process.files:
            file.close()
        for thread in list(self.waiting):
            if thread.process is process:
                del self.waiting[thread]

    def exit(self, code: int) -> NoReturn:
        self.end(self.process, code)
        self.never_return()

    def kill_tree(self, pid: int, number: int) -> None:
        for process in list(self.processes):
            if process.descends_from(pid):
                self.end(process, -number)


kernel = Kernel()
