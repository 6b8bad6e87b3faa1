"""Where the agent keeps its own things: outside every project, and readable by their owner only."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_state_path


def state_folder() -> Path:
    folder = Path(os.environ.get("MINICODER_HOME") or user_state_path("minicoder")).absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def project_folder(root: Path) -> Path:
    """This project's conversations are kept here, apart from every other project's."""
    folder = state_folder() / "projects" / hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def private(path: str, flags: int) -> int:
    """An `opener` for `open`, so that only its owner can read a new file."""
    return os.open(path, flags, 0o600)
