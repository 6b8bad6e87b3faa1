"""What to save before a call, and what the call would destroy for good."""

import os
from collections.abc import Sequence
from pathlib import Path

from minicoder.full.common.undoable import MAX_COMMAND_BYTES, MAX_SAVED_BYTES, obstacle
from minicoder.full.permissions.line_needs import detaches
from minicoder.full.permissions.needs import Hidden, Need
from minicoder.full.permissions.places import inside
from minicoder.tool import Access, Call


def fully_known(needs: list[Need]) -> bool:
    """Whether a line does nothing but read and write the files among its needs."""
    for need in needs:
        if need.kind in ("read", "write") or need.understood or need.hidden is Hidden.FLOW:
            continue
        if need.hidden or need.target:
            return False
    return True


def files_to_save(needs: list[Need], root: str) -> list[str]:
    """Nothing, unless all the writes are certain and in the project: half a `mv`, undone, loses the file."""
    understood = {need.target for need in needs if need.understood}
    writes = [need for need in needs if need.kind == "write"]
    for need in writes:
        if not inside(need.target, root) or (need.by and need.by not in understood):
            return []
    files = [need.target for need in writes if not harmless_to_folder(need)]
    if fully_known(needs):
        return files
    return [file for file in files if os.path.exists(file)]  # a new file may be all that is left of another


def harmless_to_folder(need: Need) -> bool:
    """As `mkdir -p` is to one that exists, or `rmdir` to an empty one."""
    if not os.path.isdir(need.target):
        return False
    return need.under is None or (os.access(need.target, os.R_OK) and not os.listdir(need.target))


def at_stake(need: Need) -> bool:
    """Whether this need changes something that is there now."""
    if need.kind != "write":
        return False
    return is_link(need) or (os.path.lexists(need.target) and not harmless_to_folder(need))


def is_link(need: Need) -> bool:
    return any(os.path.islink(each) for each in need.aliases)


def why_lost(access: Access, call: Call, needs: list[Need], root: str, keys: Sequence[str]) -> str:
    """Why the changes of this call could not be taken back, or nothing if they could."""
    if access.kind != "run":
        return obstacle([Path(need.target) for need in needs], MAX_SAVED_BYTES, keys)
    if call.input.get("run_in_background") or detaches(access.target):
        return "it runs in the background"
    for need in needs:
        if need.kind == "write" and need.by and is_link(need):
            return f"{need.aliases[0]} is a link"
    files = files_to_save(needs, root)
    if not files:
        return "no copy is kept of what it changes"
    return obstacle([Path(file) for file in dict.fromkeys(files)], MAX_COMMAND_BYTES, keys)
