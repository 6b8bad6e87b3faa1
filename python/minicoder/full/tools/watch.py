"""Commands for someone who is watching: their output shows as it comes, and outlives an interrupt."""

import time
from asyncio import CancelledError
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from minicoder.full.common.rendering import Rendered
from minicoder.full.tools.command import Command
from minicoder.full.tools.shell import end_leftovers
from minicoder.tool import Result

QUIET_SECONDS = 0.5  # a quicker command would only flash by
TAIL_BYTES = 2_000


@dataclass
class Watch:
    root: Path
    running: dict[Command, float] = field(default_factory=dict)  # and when each began

    async def run(
        self, shell: Sequence[str], line: str, timeout: int, limit: int, cut_short: Callable[[str], None]
    ) -> Result:
        """A line that the user typed."""
        command = Command(shell, self.root, line, Rendered(limit))
        return await end_leftovers(command, await self.wait(command, timeout, cut_short))

    async def wait(self, command: Command, timeout: int, cut_short: Callable[[str], None]) -> Result:
        """If the command is interrupted, `cut_short` gets what it had printed."""
        self.running[command] = time.monotonic()
        try:
            return await command.wait(timeout)
        except CancelledError:
            printed = str(command.output)
            if printed:
                cut_short(printed)
            raise
        finally:
            del self.running[command]

    def tail(self) -> str:
        """The last words of the command that has run for longest."""
        for command, began in self.running.items():
            if time.monotonic() - began > QUIET_SECONDS:
                return command.output.tail(TAIL_BYTES)
        return ""
