"""Run a reply's calls as early as is safe, with the results that running them in order gives."""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from minicoder.events import ToolFinished, ToolStarted
from minicoder.tool import Call, Result, Tool

SKIPPED = "Not run, as a call before it was refused. Send it again if it still makes sense."


class Scheduler:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.waiting: list[Call] = []
        self.running: list[asyncio.Task[ToolFinished]] = []
        self.skipped: list[Call] = []

    def offer(self, call: Call) -> list[ToolStarted]:
        """Take a call from a reply that is still streaming."""
        self.waiting.append(call)
        return self.start_reads()

    async def finish(self) -> AsyncGenerator[ToolStarted | ToolFinished, None]:
        """The reply is whole: run the rest, and give every result in the order of the calls."""
        while self.waiting or self.running:
            if not self.running:
                for started in self.start_reads() or [self.start_next()]:
                    yield started
            finished = await self.running[0]
            del self.running[0]
            yield finished

    async def cancel(self) -> list[ToolFinished]:
        """Stop everything, and hand over the results that were already in."""
        tasks = self.running
        self.running, self.waiting = [], []
        for task in tasks:
            task.cancel()
        endings = await asyncio.gather(*tasks, return_exceptions=True)
        return [ending for ending in endings if isinstance(ending, ToolFinished)]

    def start_reads(self) -> list[ToolStarted]:
        """Only ever from the head of the queue, so that nothing overtakes a write."""
        started = []
        while self.waiting and self.read_only(self.waiting[0]):
            started.append(self.start_next())
        return started

    def read_only(self, call: Call) -> bool:
        try:
            return self.tools[call.name].access(call).read_only
        except Exception:  # no such tool, or bad arguments: it waits its turn, and fails there
            return False

    def start_next(self) -> ToolStarted:
        call = self.waiting.pop(0)
        self.running.append(asyncio.create_task(self.run(call)))
        tool = self.tools.get(call.name)
        return ToolStarted(call, tool.title(call) if tool else call.name)

    async def run(self, call: Call) -> ToolFinished:
        if call in self.skipped:
            return ToolFinished(call, Result(SKIPPED, is_error=True))
        if call.name not in self.tools:
            return ToolFinished(call, Result(f"There is no tool named {call.name}.", is_error=True))
        result = await self.tools[call.name].attempt(call)
        if result.refused and not self.read_only(call):  # after a no to the backup, no `rm`
            self.skipped = [later for later in self.waiting if not self.read_only(later)]
        return ToolFinished(call, result)
