"""Run ripgrep: it is fast, and it skips what .gitignore lists."""

import sysconfig
from pathlib import Path

from minicoder import process

MAX_SEARCH_BYTES = 64_000_000
MAX_SEARCH_SECONDS = 60
ALWAYS = ["--no-config", "--null", "--hidden", "--no-require-git", "--glob=!.git", "--path-separator=/"]


def program(root: Path | None = None) -> str:
    """The one installed with us, even in a project's .venv: we already run that folder's Python."""
    ours = process.program_in(Path(sysconfig.get_path("scripts")), "rg")
    found = ours or process.find_program("rg", root or Path.cwd())
    if not found:
        raise FileNotFoundError("ripgrep (rg) was not found. Install Minicoder again to get it.")
    return found


async def ripgrep(flags: list[str], folder: Path, target: str = ".") -> str:
    """What it printed. Each path in that is relative to the folder, and ends with a NUL."""
    found, errors = process.Output(MAX_SEARCH_BYTES), process.Output(2000)
    argv = [program(), *flags, *ALWAYS, "--", target]
    code = await process.run(argv, folder, MAX_SEARCH_SECONDS, found, errors)
    if code is None or found.dropped:
        raise ValueError("The search is too broad. Narrow the pattern or the path.")
    if code not in (0, 1) and not found.kept:  # 1 only means that nothing matched
        raise ValueError(str(errors))
    return str(found)
