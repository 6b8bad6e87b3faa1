"""Where the settings files are."""

import hashlib
import os
import sys
from pathlib import Path

from minicoder.instructions import user_folder

MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}


def project_file(state: Path, root: Path, name: str) -> Path:
    """A place for what the user said about a project, where the project cannot have put anything."""
    digest = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()
    return state / "permissions" / digest[:24] / name


def user_file() -> Path:
    return user_folder().expanduser() / "settings.json"


def project_files(folder: Path) -> list[Path]:
    return [folder / ".claude" / "settings.json", folder / ".claude" / "settings.local.json"]


def managed_folder() -> Path:
    return Path(MANAGED.get(sys.platform, "/etc/claude-code"))


def managed_parts_folder() -> Path:
    return managed_folder() / "managed-settings.d"


def managed_files() -> list[Path]:
    """An administrator's files, the weakest first."""
    paths = [managed_folder() / "managed-settings.json"]
    more = managed_parts_folder()
    if more.is_dir():
        for path in sorted(more.iterdir()):  # unlike glob, this fails aloud if the folder cannot be read
            if path.suffix == ".json" and not path.name.startswith("."):
                paths.append(path)
    return paths
