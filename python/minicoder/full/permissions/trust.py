"""Whether the user trusts a folder. Until they do, nothing that came with it may run or grant rights."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from minicoder.full.common.atomic import save
from minicoder.full.common.encoding import decode
from minicoder.full.config.locations import project_file, project_files
from minicoder.full.config.preferences import Preferences
from minicoder.full.config.settings import load_settings
from minicoder.full.config.settings_file import MAX_FILE_BYTES, read_file
from minicoder.full.permissions import git
from minicoder.full.permissions.trust_wording import in_plain_words
from minicoder.question import Ask, Question


def repository_root(folder: Path) -> Path:
    """A repository of dotfiles at home does not count: trusting it would trust every download."""
    folder = folder.resolve()
    home = Path.home().resolve()
    for each in (folder, *folder.parents):
        if not home.is_relative_to(each) and (each / ".git").exists():
            return each
    return folder


def files_above(root: Path) -> list[Path]:
    """The settings files of the folders between the repository's root and this one, the farthest first."""
    top = repository_root(root)
    files = []
    for folder in reversed(root.parents):
        if folder.is_relative_to(top):
            files += project_files(folder)
    return files


def fingerprint(wish: str) -> str:
    return hashlib.sha256(wish.encode(errors="replace")).hexdigest()


def needing_trust(root: Path) -> list[str]:
    """What trusting this folder would switch on. Raises ValueError if its settings are broken."""
    found = load_settings(root, trusted=False, shape=Preferences).held_back
    servers = root / ".mcp.json"
    if servers.is_file():
        with servers.open("rb") as file:
            words = decode(file.read(MAX_FILE_BYTES), errors="replace").split()
        found.append(f".mcp.json: {' '.join(words)}")
    for path in files_above(root):
        above = read_file(path)
        if above and above.hooks:  # worded as for a start in that folder, so that one yes covers both
            found.append(f"{path.name}: hooks {json.dumps(above.hooks)}")
    top = git.repository(str(root.resolve()))
    if top and git.runs_programs(top):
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
    new = [wish for wish in (*needing_trust(root), *more) if fingerprint(wish) not in approved]
    if not new:
        return bool(approved)  # with nothing to switch on, there is no need to ask
    still = "still " if approved else ""
    title = (
        f"Do you {still}trust {top}?\nA yes switches on all that is listed, which can run programs as you."
    )
    answer = await ask(Question(title, f"\n{in_plain_words(new)}\n", ("Yes", "No"), options_only=True))
    if "Yes" not in answer.chosen:
        return False
    if answer.may_store_trust:
        approved += map(fingerprint, new)
        save(record, json.dumps({"version": 1, "folder": str(top), "approved": approved}).encode())
    return True
