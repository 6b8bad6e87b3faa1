"""Which files a checkpoint can keep a copy of. The policy asks before it lets any other be changed."""

import os
from collections.abc import Sequence
from pathlib import Path

from minicoder.full.common.encoding import decode

MAX_SAVED_BYTES = 256_000_000
# The most that is saved before one command:
MAX_COMMAND_FILES = 200
MAX_COMMAND_BYTES = 10_000_000


def obstacle(paths: Sequence[Path], room: int, keys: Sequence[str]) -> str:
    """Why these files cannot all be saved in `room` bytes, or nothing if they can."""
    if len(paths) > MAX_COMMAND_FILES:
        return f"it changes more than {MAX_COMMAND_FILES} files"
    size = 0
    for path in paths:
        if ".git" in path.parts:
            return f"{path} is git's"
        if not os.path.exists(path):
            continue
        if path.is_dir():
            return f"{path} is a folder"
        if not path.is_file() or not os.access(path, os.R_OK):
            return f"{path} cannot be copied"
        size += path.stat().st_size
        if size > room:
            return f"it changes more than {room // 1_000_000} MB"
        if keys and holds_key(path, keys):
            return f"{path} holds an API key"
    return ""


def holds_key(path: Path, keys: Sequence[str]) -> bool:
    content = path.read_bytes()
    text = decode(content, "replace")
    return any(key.encode() in content or key in text for key in keys)
