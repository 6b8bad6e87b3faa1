"""The book makes the agent's own folders private. This does the same for a file."""

import os


def private(path: str, flags: int) -> int:
    """An `opener` for `open`, so that only its owner can read a new file."""
    return os.open(path, flags, 0o600)
