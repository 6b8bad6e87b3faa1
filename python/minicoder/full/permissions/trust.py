"""Whether the user trusts a folder. Until they do, nothing that came with it may run or grant rights."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from minicoder.full.common.atomic import save
from minicoder.full.common.encoding import decode
from minicoder.full.config.preferences import Preferences
from minicoder.full.config.settings import (
    MAX_FILE_BYTES,
    load_settings,
    project_file,
    project_files,
    read_file,
)
from minicoder.full.permissions import git
from minicoder.question import Ask, Question

MAX_SHOWN_CHARS = 2_000


def repository_root(folder: Path) -> Path:
    """A repository of dotfiles at home does not count: trusting it would trust every download."""
    folder = folder.resolve()
    too_wide = (home := Path.home().resolve(), *home.parents)
    return next((f for f in (folder, *folder.parents) if f not in too_wide and (f / ".git").exists()), folder)


def files_above(root: Path) -> list[Path]:
    """The settings files of the folders between the repository's root and this one, the farthest first."""
    top = repository_root(root)
    folders = [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]
    return [path for folder in folders for path in project_files(folder)]


def fingerprint(wish: str) -> str:
    return hashlib.sha256(wish.encode(errors="replace")).hexdigest()


def needing_trust(root: Path) -> list[str]:
    """What trusting this folder would switch on. Raises ValueError if its settings are broken."""
    found = load_settings(root, trusted=False, shape=Preferences).held_back
    if (servers := root / ".mcp.json").is_file():
        with servers.open("rb") as file:
            words = decode(file.read(MAX_FILE_BYTES), errors="replace").split()
        found.append(f".mcp.json: {' '.join(words)}")
    for path in files_above(root):
        above = read_file(path)
        if above and above.hooks:  # worded as for a start in that folder, so that one yes covers both
            found.append(f"{path.name}: hooks {json.dumps(above.hooks)}")
    if (top := git.repository(str(root.resolve()))) and git.runs_programs(top):
        found.append("git: this repository's own config, which can make `git status` run programs")
    return found


async def ask_trust(root: Path, state: Path, ask: Ask, more: Sequence[str] = ()) -> bool:
    """A yes covers what was shown. Whatever a pull or a command adds later is asked about again."""
    top = repository_root(root)
    record = project_file(state, top, "trusted.json")
    try:
        approved: list[str] = json.loads(record.read_bytes())["approved"]
    except (OSError, ValueError, KeyError, TypeError):
        approved = []
    if not (new := [each for each in (*needing_trust(root), *more) if fingerprint(each) not in approved]):
        return bool(approved)  # with nothing to switch on, there is no need to ask
    lines = [f"{each[:MAX_SHOWN_CHARS]} [and more]" if each[MAX_SHOWN_CHARS:] else each for each in new]
    title = f"Do you {'still ' if approved else ''}trust {top}? It could then run programs as you, through:"
    if "Yes" not in (await ask(Question(title, "\n".join(lines), ("No", "Yes")))).chosen:
        return False
    approved += map(fingerprint, new)
    save(record, json.dumps({"version": 1, "folder": str(top), "approved": approved}).encode())
    return True
