"""After a `cd`, a relative path has two meanings: Bash's, and the project's, which the other tools use.

Models assume either, so a call that could mean two different files is not run.
"""

import os
from dataclasses import replace
from pathlib import Path

from minicoder.full.tools.shell import noted
from minicoder.full.tools.working_folder import WorkingFolder
from minicoder.tool import Call, Result, Tool

FROM_ROOT = "This tool's paths start at the project folder, not where Bash is."
PATH_ARGUMENT = {
    "Read": "file_path",
    "Write": "file_path",
    "Edit": "file_path",
    "Grep": "path",
    "Glob": "path",
}


def unambiguous(tool: Tool, folder: WorkingFolder) -> Tool:
    if tool.name not in PATH_ARGUMENT:
        return tool

    async def run(call: Call) -> Result:
        written = call.input.get(PATH_ARGUMENT[tool.name], "")
        if folder.path == folder.root or os.path.isabs(os.path.expanduser(written)):
            return await tool.run(call)
        if written and may_be_for_bash(Path(written), folder, creates=tool.name == "Write"):
            return Result(two_meanings(written, folder), is_error=True, refused=True)
        return noted(await tool.run(call), FROM_ROOT)

    return replace(tool, run=run)


def may_be_for_bash(path: Path, folder: WorkingFolder, *, creates: bool) -> bool:
    if not creates:
        return os.path.lexists(folder.path / path)
    # A new file could go anywhere. But in `src`, `src/new.py` is plain enough, unless there is a `src/src`.
    way_in = folder.path.relative_to(folder.root)
    return not path.is_relative_to(way_in) or os.path.lexists(folder.path / way_in)


def two_meanings(written: str, folder: WorkingFolder) -> str:
    for_bash = os.path.normpath(folder.path / written)
    for_project = os.path.normpath(folder.root / written)
    return (
        f"Not run: after your `cd`, {written} could be {for_bash} or {for_project}. Give the absolute path."
    )
