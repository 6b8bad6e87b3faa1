"""Run ripgrep: it is fast, and it skips what .gitignore lists."""

import os
import sysconfig
from pathlib import Path

from minicoder.full.common import process

MAX_SEARCH_BYTES = 64_000_000
MAX_SEARCH_SECONDS = 60
BASE_FLAGS = ["--no-config", "--null", "--hidden", "--no-ignore-dot", "--glob=!.git", "--path-separator=/"]


def program(root: Path | None = None) -> str:
    """The one installed with us, even in a project's .venv: we already run that folder's Python."""
    ours = process.program_in(Path(sysconfig.get_path("scripts")), "rg")
    found = ours or process.find_program("rg", root or Path.cwd())
    if not found:
        raise FileNotFoundError("ripgrep (rg) was not found. Install Minicoder again to get it.")
    return found


def in_repository(folder: Path, root: Path) -> bool:
    """A repository of dotfiles in the home folder does not own the projects below it."""
    for each in (folder, *folder.parents):
        if each != root and Path.home().resolve().is_relative_to(each):
            return False
        if os.path.exists(each / ".git"):
            return True
    return False


def under_foreign_rules(folder: Path, root: Path) -> bool:
    """Whether ripgrep, with no repository to stop at, would climb to a .gitignore above the project."""
    folder = folder.resolve()
    root = root.resolve()
    if in_repository(folder, root):
        return False
    top = root if folder.is_relative_to(root) else folder
    return any(os.path.exists(each / ".gitignore") for each in top.parents)


def ignore_flags(folder: Path, root: Path) -> list[str]:
    if in_repository(folder.resolve(), root.resolve()):
        return []  # ripgrep then stops at the top of the repository, as git does
    if under_foreign_rules(folder, root):
        return ["--no-require-git", "--no-ignore-parent"]
    return ["--no-require-git"]


async def ripgrep(flags: list[str], folder: Path, target: str = ".", root: Path | None = None) -> str:
    """What it printed. Each path in that is relative to the folder, and ends with a NUL.

    `root` is the project's folder, if that is another.
    """
    root = root or folder
    found = process.Output(MAX_SEARCH_BYTES)
    errors = process.Output(2000)
    argv = [program(root), *flags, *BASE_FLAGS, *ignore_flags(folder, root), "--", target]
    code = await process.run(argv, folder, MAX_SEARCH_SECONDS, found, errors)
    if code is None or found.dropped:
        raise ValueError("The search is too broad. Narrow the pattern or the path.")
    if code not in (0, 1) and not found.kept:  # 1 only means that nothing matched
        raise ValueError(str(errors))
    return str(found)
