"""A file that git tracks belongs to the project, even if .gitignore matches it. ripgrep cannot tell."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from minicoder.full.common import process
from minicoder.full.common.ripgrep import MAX_SEARCH_BYTES, in_repository

GIT_SECONDS = 10
LISTING = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]

# The repository may be a stranger's. Its config could make a listing run a program in two ways:
NO_MONITOR = ["-c", "core.fsmonitor="]  # to watch the files,
NO_FETCHING = {"GIT_ALLOW_PROTOCOL": "none"}  # or to fetch what a partial clone lacks


async def tracked_but_ignored(folder: Path, root: Path) -> set[str]:
    """Those under this folder, named as a search there names them. It is empty if git cannot say."""
    if not folder.is_dir() or not in_repository(folder.resolve(), root.resolve()):
        return set()
    git = process.find_program("git", root)
    if not git:
        return set()
    listing = process.Output(MAX_SEARCH_BYTES)
    errors = process.Output(2000)
    code = await process.run(
        [git, *NO_MONITOR, *LISTING], folder, GIT_SECONDS, listing, errors, env=NO_FETCHING
    )
    if code != 0:
        return set()
    return {f"./{name}" for name in str(listing).split("\0")[:-1] if "\n" not in name}


@contextmanager
def only(names: set[str]) -> Iterator[list[str]]:
    """Flags that make ripgrep walk to just these files. If it were given them as paths, no glob would apply.

    A glob outranks these flags, so it can still bring in others.
    """
    paths = set()
    for name in names:
        path = PurePosixPath(name)
        paths.update([path, *path.parents[:-1]])
    rules = ["*"]  # ignore everything, and then make the exceptions
    for path in paths:
        rules.append("!/" + re.sub(r"[\\*?\[\]{} ]", r"\\\g<0>", str(path)))
    with TemporaryDirectory(prefix="minicoder-") as folder:
        file = Path(folder, "rules")
        file.write_text("\n".join(rules), "utf-8")
        yield ["--no-ignore", f"--ignore-file={file}"]
