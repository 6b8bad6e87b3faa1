"""A task is work with a state: pending, then running, then completed, failed or killed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from minicoder.tool import Result


@dataclass
class Task:
    title: str
    state: Literal["pending", "running", "completed", "failed", "killed"] = "pending"

    async def run(
        self, work: Callable[[], Awaitable[Result]], slots: asyncio.Semaphore | None = None
    ) -> Result:
        """Wait for a free slot, then do the work. To kill the task, cancel whoever awaits this."""
        try:
            async with slots or nullcontext():
                self.state = "running"
                result = await work()
        except asyncio.CancelledError:
            self.state = "killed"
            raise
        except Exception as error:
            result = Result(str(error) or repr(error), is_error=True)
        self.state = "failed" if result.is_error else "completed"
        return result
