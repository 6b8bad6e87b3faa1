"""asyncio's own event loop, waiting on the kernel where it would wait on sockets.

Pyodide has a loop too, but that one never stops, and so has no `asyncio.Runner` and no Ctrl+C.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from course.browser.inside.children import Popen
from course.browser.inside.kernel import Condition, kernel
from course.browser.inside.pipes import Pipe


class Loop(asyncio.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        self.watched: dict[asyncio.Future[None], Condition] = {}
        self.nudged = False

    def has_news(self) -> bool:
        return self.nudged or any(condition() for condition in self.watched.values())

    def select(self, seconds: float | None) -> list[asyncio.Future[None]]:
        kernel.wait(self.has_news, seconds)
        self.nudged = False
        return [future for future, condition in self.watched.items() if condition()]

    def _process_events(self, futures: list[asyncio.Future[None]]) -> None:
        for future in futures:
            del self.watched[future]
            if not future.done():
                future.set_result(None)

    def _write_to_self(self) -> None:
        self.nudged = True

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:  # type: ignore[override]
        future = self.create_future()

        def settle(setter: Callable[[Any], None], value: Any) -> None:
            if not future.done():
                setter(value)

        def work() -> None:
            try:
                outcome: Any = (future.set_result, func(*args))
            except Exception as error:
                outcome = (future.set_exception, error)
            if not self.is_closed():
                self.call_soon_threadsafe(settle, *outcome)

        kernel.in_background(work)
        return future


async def until(condition: Condition) -> None:
    loop = asyncio.get_running_loop()
    assert isinstance(loop, Loop)
    future = loop.create_future()
    loop.watched[future] = condition
    try:
        await future
    finally:
        loop.watched.pop(future, None)


class Input:
    """A child's standard input, with the methods of `asyncio.StreamWriter`."""

    def __init__(self, file: Any) -> None:
        self.write = file.write
        self.close = file.close

    async def drain(self) -> None:
        """The pipe is never full."""


class Child:
    """What `asyncio.create_subprocess_exec` returns."""

    def __init__(self, child: Popen, limit: int) -> None:
        self.child = child
        self.pid = child.pid
        self.kill = child.kill
        self.terminate = child.terminate
        self.copiers: list[asyncio.Task[None]] = []
        self.stdin = Input(child.stdin) if child.stdin else None
        self.stdout = self.reader(child.pipes[1], limit) if child.stdout else None
        self.stderr = self.reader(child.pipes[2], limit) if child.stderr else None

    def reader(self, pipe: Pipe, limit: int) -> asyncio.StreamReader:
        reader = asyncio.StreamReader(limit)

        async def copy() -> None:
            while pipe.data or pipe.writers:
                await until(pipe.is_ready)
                reader.feed_data(pipe.take())
            reader.feed_eof()

        self.copiers.append(asyncio.create_task(copy()))
        return reader

    @property
    def returncode(self) -> int | None:
        return self.child.returncode

    async def wait(self) -> int | None:
        await until(self.child.process.has_ended)
        return self.returncode


async def create_subprocess_exec(*argv: str, limit: int = 2**16, **options: Any) -> Child:
    return Child(Popen(argv, **options), limit)
