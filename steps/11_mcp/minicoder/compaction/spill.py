"""Layer 1: an oversized result goes to disk. The model gets its head, its tail and the path."""

import hashlib
from dataclasses import replace
from pathlib import Path

from minicoder.tool import Call, Result, Tool
from minicoder.tools.files import save


class Spill:
    def __init__(self, folder: Path, window: int) -> None:
        self.folder = folder
        self.window = window

    def limit(self) -> int:
        return min(64_000, self.window // 2)  # characters: about an eighth of the window

    def wrap(self, tool: Tool) -> Tool:
        async def run(call: Call) -> Result:
            result = await tool.run(call)
            if len(result.text) <= self.limit() or tool.name == "Read":
                return result
            return replace(result, text=self.shorten(result.text))

        return replace(tool, run=run)

    def shorten(self, whole: str) -> str:
        edge = min(4_000, self.limit() // 3)
        data = whole.encode(errors="replace")
        path = self.folder / f"{hashlib.sha256(data).hexdigest()[:16]}.txt"
        save(path, data)
        gap = f"[{len(whole) - 2 * edge} characters are not shown. Search {path} for them.]"
        return f"{whole[:edge]}\n{gap}\n{whole[-edge:]}"
