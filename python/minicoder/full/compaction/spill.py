"""Layer 1: an oversized result goes to disk as it arrives. The model gets its head, its tail and the path."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from minicoder.full.common.folders import private
from minicoder.tool import Call, Result, Tool

MAX_RESULT_CHARS = 64_000
MAX_EDGE_CHARS = 4_000


def spill_limit(window: int) -> int:
    """In characters: about an eighth of the window."""
    return min(MAX_RESULT_CHARS, window // 2)


def spilling(tool: Tool, folder: Path, limit: Callable[[], int]) -> Tool:
    async def run(call: Call) -> Result:
        result = await tool.run(call)
        whole, edge = result.text, min(MAX_EDGE_CHARS, limit() // 3)
        if len(whole) <= limit():
            return result
        access = tool.access(call)
        if access.kind == "read" and Path(access.target).is_relative_to(folder):
            # Spilling this would only send the model from one copy to the next.
            return replace(result, text=f"{whole[: limit()]}\n[The rest is cut. Ask for a smaller part.]")
        try:
            where = f"Search or page through {store(whole, folder)} for them."
        except OSError as error:  # the call did run, so it must not look as if it had failed
            where = f"They could not be saved: {error}"
        gap = f"[{len(whole) - 2 * edge} characters are not shown. {where}]"
        return replace(result, text=f"{whole[:edge]}\n{gap}\n{whole[-edge:]}")

    return replace(tool, run=run)


def store(words: str, folder: Path) -> Path:
    data = words.encode(errors="replace")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{hashlib.sha256(data).hexdigest()[:16]}.txt"  # the same output again takes no more disk
    with open(path, "wb", opener=private) as file:
        file.write(data)
    return path
