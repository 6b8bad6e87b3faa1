"""The folder that one agent's next command starts in."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from minicoder.full.common.placed import PlacedCall, place
from minicoder.tool import Access, Call, Result, Tool


def intact(folder: Path) -> bool:
    """It is still there, and no link has taken its place."""
    return os.access(folder, os.X_OK) and folder.is_dir() and os.path.realpath(folder) == str(folder)


class WorkingFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.path = root

    def describe(self) -> str:
        if self.path == self.root:
            return ""
        return f"Bash is now in {self.path}. Other tools do not follow it: give them absolute paths."

    def reset(self) -> str:
        self.path = self.root
        return f"Bash is back in the project folder, {self.root}."

    def move(self, to: Path) -> str:
        """Gives what the model should be told."""
        to = Path(os.path.realpath(to))
        if to == self.path:
            return ""
        if not to.is_relative_to(self.root):
            return f"A `cd` lasts only inside the project. {self.reset()}"
        self.path = to
        return self.describe() or self.reset()

    def is_at(self, folder: Path) -> bool:
        return Path(os.path.realpath(folder)) == self.path

    def check(self) -> str:
        if self.path == self.root or intact(self.path):
            return ""
        gone = self.path
        return f"The folder {gone} is gone. {self.reset()}"

    def pinning(self, tool: Tool, runs_alone: Callable[[str], bool]) -> Tool:
        """The outermost wrapper: hooks, the guard, the checkpoint and the shell all get one folder."""

        def pinned(call: Call) -> Call:
            if isinstance(call, PlacedCall):
                return call
            return place(call, self.path)

        def access(call: Call) -> Access:
            inner = tool.access(pinned(call))
            if inner.read_only and runs_alone(inner.target):
                return replace(inner, read_only=False)
            return inner

        async def run(call: Call) -> Result:
            if not isinstance(call, PlacedCall):
                gone = self.check()
                if gone:  # it was meant for that folder, and could do harm in another
                    return Result(f"Not run. {gone}", is_error=True, refused=True)
            return await tool.run(pinned(call))

        return replace(tool, run=run, access=access)
