"""Commands for someone who is watching: their output shows as it comes, and outlives an interrupt."""

import time
from asyncio import CancelledError
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from minicoder.full.common.process import Output
from minicoder.full.tools.shell import execute
from minicoder.tool import Result

QUIET_SECONDS = 0.5  # a quicker command would only flash by
TAIL_BYTES = 2_000


@dataclass
class Watch:
    root: Path
    running: dict[Output, float] = field(default_factory=dict)  # and when each began

    async def run(
        self, shell: Sequence[str], command: str, timeout: int, limit: int, cut_short: Callable[[str], None]
    ) -> Result:
        """If the command is interrupted, `cut_short` gets what it had printed."""
        output = Output(limit)
        self.running[output] = time.monotonic()
        try:
            return await execute(shell, self.root, command, timeout, output)
        except CancelledError:
            if output.kept:
                cut_short(str(output))
            raise
        finally:
            del self.running[output]

    def tail(self) -> str:
        """The last words of the command that has run for longest."""
        for output, began in self.running.items():
            if time.monotonic() - began > QUIET_SECONDS:
                return output.kept[-TAIL_BYTES:].decode(errors="replace")
        return ""
