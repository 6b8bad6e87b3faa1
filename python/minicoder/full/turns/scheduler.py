"""Run one reply's calls as early as is safe, with the results that running them in order would give.

A read-only call starts as soon as it arrives, unless a write is ahead of it. A write waits for the
whole reply and for every call before it.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence

from minicoder.events import ToolFinished, ToolStarted
from minicoder.full.common.call_arguments import MALFORMED
from minicoder.full.common.tool_lookup import find, unknown
from minicoder.tool import Call, Result, Tool

MAX_PARALLEL_CALLS = 64
SKIPPED = Result.error("Not run, as a call before it was refused. Send it again if it still makes sense.")


class Scheduler:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = tools
        self.waiting: deque[Call] = deque()
        self.running: deque[asyncio.Task[ToolFinished]] = deque()
        self.skipped: set[str] = set()

    def offer(self, call: Call) -> list[ToolStarted]:
        """Take a call from a reply that is still streaming."""
        self.waiting.append(call)
        return self.start_while(self.read_only)

    async def finish(self) -> AsyncGenerator[ToolStarted | ToolFinished, None]:
        """The reply is complete: run the rest, and give every result in the order of the calls."""
        while self.waiting or self.running:
            if not self.running:
                for started in self.start_while(self.read_only) or self.start_write():
                    yield started
            finished = await asyncio.shield(self.running[0])  # only cancel() stops a call
            self.running.popleft()
            yield finished

    async def cancel(self) -> list[ToolFinished]:
        """Stop everything, and hand over the results that were already in."""
        tasks, self.running, self.waiting = self.running, deque(), deque()
        for task in tasks:
            task.cancel()
        ended = await asyncio.gather(*tasks, return_exceptions=True)
        return [each for each in ended if isinstance(each, ToolFinished)]

    def read_only(self, call: Call) -> bool:
        try:
            tool = find(self.tools, call.name)
            return tool is not None and tool.access(call).read_only
        except Exception:
            return False  # bad arguments: the call waits its turn, and fails there

    def start_write(self) -> list[ToolStarted]:
        first = self.waiting.popleft()
        tool = find(self.tools, first.name)
        together = tool is not None and tool.parallel
        return [self.start(first), *self.start_while(lambda call: together and call.name == first.name)]

    def start_while(self, may_start: Callable[[Call], bool]) -> list[ToolStarted]:
        started = []
        while self.waiting and len(self.running) < MAX_PARALLEL_CALLS and may_start(self.waiting[0]):
            started.append(self.start(self.waiting.popleft()))
        return started

    def start(self, call: Call) -> ToolStarted:
        tool = find(self.tools, call.name)
        self.running.append(asyncio.create_task(self.run(tool, call)))
        return ToolStarted(call, tool.title(call) if tool else call.name)

    async def run(self, tool: Tool | None, call: Call) -> ToolFinished:
        if MALFORMED in call.input:
            return ToolFinished(call, Result.error("The arguments were not valid JSON. Send the call again."))
        if call.id in self.skipped:
            return ToolFinished(call, SKIPPED)
        began = time.perf_counter()
        result = await tool.attempt(call) if tool else unknown(self.tools, call.name)
        if result.refused and not self.read_only(call):  # after a no to the backup, the `rm` must not run
            self.skipped |= {each.id for each in self.waiting if not self.read_only(each)}
        return ToolFinished(call, result, time.perf_counter() - began)
