"""The book's scheduler, with tools whose writes may overlap, a cap, and more helpful errors."""

import asyncio
import time
from collections.abc import AsyncGenerator
from dataclasses import replace

from minicoder import scheduler
from minicoder.events import ToolFinished, ToolStarted
from minicoder.full.common.call_arguments import MALFORMED
from minicoder.full.common.tool_lookup import unknown
from minicoder.tool import Call, Result

MAX_PARALLEL_CALLS = 64
NOT_JSON = Result.error("The arguments were not valid JSON. Send the call again.")


class Scheduler(scheduler.Scheduler):
    async def finish(self) -> AsyncGenerator[ToolStarted | ToolFinished, None]:
        while self.waiting or self.running:
            if not self.running:
                for started in self.start_reads() or self.start_writes():
                    yield started
            # Only cancel() stops a call. One that swallowed a Ctrl+C would keep the run going.
            finished = await asyncio.shield(self.running[0])
            del self.running[0]
            yield finished

    def may_start_another(self) -> bool:
        return bool(self.waiting) and len(self.running) < MAX_PARALLEL_CALLS

    def start_reads(self) -> list[ToolStarted]:
        started = []
        while self.may_start_another() and self.read_only(self.waiting[0]):
            started.append(self.start_next())
        return started

    def start_writes(self) -> list[ToolStarted]:
        """One call, or if its tool is `parallel`, all the calls to that tool that come next."""
        tool = self.tools.get(self.waiting[0].name)
        started = [self.start_next()]
        if tool and tool.parallel:
            while self.may_start_another() and self.waiting[0].name == tool.name:
                started.append(self.start_next())
        return started

    async def run(self, call: Call) -> ToolFinished:
        if MALFORMED in call.input:
            return ToolFinished(call, NOT_JSON)
        if call.name not in self.tools:
            return ToolFinished(call, unknown(list(self.tools.values()), call.name))
        began = time.perf_counter()
        finished = await super().run(call)
        return replace(finished, seconds=time.perf_counter() - began)
