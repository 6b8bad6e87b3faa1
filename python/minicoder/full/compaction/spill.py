"""The book's layer 1, for a window that can change, a disk that can refuse and a file to page through."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from minicoder.compaction.spill import Spill
from minicoder.full.common.folders import private
from minicoder.tool import Call, Result, Tool

MAX_RESULT_CHARS = 64_000
MAX_EDGE_CHARS = 4_000


class PagedSpill(Spill):
    def __init__(self, folder: Path, current_window: Callable[[], int]) -> None:
        super().__init__(folder, current_window())
        self.current_window = current_window

    def limit(self) -> int:
        return min(MAX_RESULT_CHARS, self.current_window() // 2)  # /model can change the window

    def wrap(self, tool: Tool) -> Tool:
        spilling = super().wrap(tool)

        async def run(call: Call) -> Result:
            access = tool.access(call)
            if access.kind != "read" or not Path(access.target).is_relative_to(self.folder):
                return await spilling.run(call)
            result = await tool.run(call)  # to spill this would send the model from one copy to the next
            if len(result.text) <= self.limit():
                return result
            start = result.text[: self.limit()]
            return replace(result, text=f"{start}\n[The rest is cut. Ask for a smaller part.]")

        return replace(tool, run=run)

    def shorten(self, whole: str) -> str:
        try:
            where = f"Search or page through {self.store(whole)} for them."
        except OSError as error:  # the call did run, so it must not look as if it had failed
            where = f"They could not be saved: {error}"
        edge = min(MAX_EDGE_CHARS, self.limit() // 3)
        gap = f"[{len(whole) - 2 * edge} characters are not shown. {where}]"
        return f"{whole[:edge]}\n{gap}\n{whole[-edge:]}"

    def store(self, whole: str) -> Path:
        data = whole.encode(errors="replace")
        name = hashlib.sha256(data).hexdigest()[:16]  # the same output again takes no more disk
        path = self.folder / f"{name}.txt"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(path, "wb", opener=private) as file:
            file.write(data)
        return path
