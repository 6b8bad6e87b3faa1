"""Glob and Grep: find files by name, and lines by content."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, Field

from minicoder.full.common.ripgrep import ripgrep, under_foreign_rules
from minicoder.full.common.tracked import only, tracked_but_ignored
from minicoder.full.tools.lookalikes import missing
from minicoder.tool import Access, Result, Tool, define
from minicoder.tools import programs as book
from minicoder.tools.programs import Glob

MAX_RESULTS = 200
NOTHING = "No matches. A folder that .gitignore lists is left out, unless `path` is inside it."
LINE_FLAGS = ["--with-filename", "--no-context-separator", "--max-columns=300", "--max-columns-preview"]


class Grep(book.Grep):
    """Search file contents with a ripgrep regular expression. Use output_mode `content` to see the lines."""

    glob: str = ""
    type: str = Field("", description="Such as py or js")
    output_mode: Literal["files_with_matches", "content", "count"] = "files_with_matches"
    ignore_case: bool = Field(default=False, alias="-i")
    line_numbers: bool = Field(default=True, alias="-n")
    after: int = Field(0, alias="-A")
    before: int = Field(0, alias="-B")
    context: int = Field(0, validation_alias=AliasChoices("-C", "context"))
    head_limit: int = Field(MAX_RESULTS, ge=0)
    offset: int = Field(0, ge=0)
    multiline: bool = False

    def flags(self) -> list[str]:
        flags = []
        if self.output_mode == "files_with_matches":
            flags.append("--files-with-matches")
        if self.output_mode == "count":
            flags.append("--count")
        if self.ignore_case:
            flags.append("--ignore-case")
        if self.line_numbers:
            flags.append("--line-number")
        if self.multiline:
            flags += ["--multiline", "--multiline-dotall"]
        glob = self.glob.strip("*/")
        glob_picks_files = bool(glob) and not glob.startswith("!")  # and then it outranks the type
        if self.type and not glob_picks_files:
            flags.append(f"--type={self.type}")
        flags.append(f"--after-context={self.after or self.context}")
        flags.append(f"--before-context={self.before or self.context}")
        return [*flags, *LINE_FLAGS, "--crlf", f"--regexp={self.pattern}"]


def is_cut_off(folder: Path, root: Path) -> bool:
    """ripgrep reads every .gitignore above a folder or none, so here it would miss the project's own."""
    return root.resolve() in folder.resolve().parents and under_foreign_rules(folder, root)


async def unignored(folder: Path, root: Path, flags: Sequence[str] = ()) -> set[str]:
    """The files in a folder that no .gitignore hides, named as a search there names them."""
    if not is_cut_off(folder, root):
        output = await ripgrep(["--files", *flags], folder, root=root)
        return set(output.split("\0")[:-1])
    inside = folder.resolve().relative_to(root.resolve())
    prefix = f"./{inside.as_posix()}/"
    output = await ripgrep(["--files", *flags], root)
    return {"./" + name.removeprefix(prefix) for name in output.split("\0") if name.startswith(prefix)}


def name_in(row: str) -> str:
    return row.partition("\0")[0]


async def search(flags: list[str], glob: str, where: Path, root: Path) -> tuple[Path, list[str]]:
    """The folder that ripgrep ran in, and its rows: a path, and perhaps a NUL and a line."""
    if not where.exists():
        raise ValueError(missing(where))
    if where.is_dir():
        folder = where
        target = "."
    else:
        folder = where.parent
        target = where.name
    glob = glob.strip().removeprefix(folder.as_posix()).removeprefix("./")
    glob_flags = [f"--glob={glob}"] if glob.strip("*/") else []
    output = await ripgrep([*flags, *glob_flags], folder, target, root)
    names_only = "--files" in flags or "--files-with-matches" in flags
    rows = output.split("\0" if names_only else "\n")[:-1]
    if "--no-ignore" in flags or not where.is_dir():
        return folder, rows
    # To ripgrep, a glob outranks .gitignore, so `src/**` would bring in src/node_modules.
    if glob_flags and glob.endswith(("/*", "/**")):
        wanted = await unignored(folder, root)
    elif is_cut_off(folder, root):
        same_from_the_root = "/" not in glob.removeprefix("**/")
        wanted = await unignored(folder, root, glob_flags if same_from_the_root else [])
    else:
        return folder, rows
    return folder, [row for row in rows if name_in(row) in wanted]


async def search_project(flags: list[str], glob: str, where: Path, root: Path) -> tuple[Path, list[str]]:
    """Like `search`, but also in the files that are wanted although .gitignore matches them."""
    found, tracked = await asyncio.gather(search(flags, glob, where, root), tracked_but_ignored(where, root))
    folder, rows = found
    if not rows and where != root and where.is_dir() and not await unignored(where, root):
        return await search([*flags, "--no-ignore"], glob, where, root)  # such as all of .venv
    if tracked:
        tracked -= {name_in(row) for row in rows}
        with only(tracked) as narrowing:
            _, more = await search([*flags, *narrowing], glob, where, root)
        rows += [row for row in more if name_in(row) in tracked]
    return folder, rows


@dataclass(frozen=True)
class Hit:
    path: Path
    detail: str  # a line, a count, or nothing

    def shown_from(self, root: Path) -> str:
        path = self.path
        if path.is_relative_to(root):
            path = path.relative_to(root)
        if not self.detail:
            return path.as_posix()
        return path.as_posix() + ":" + self.detail.removesuffix("\r")


def sorted_hits(folder: Path, rows: list[str]) -> Iterator[Hit]:
    """ripgrep's threads end in any order, and pages must not overlap."""
    for row in sorted(rows, key=name_in):
        name, _, detail = row.partition("\0")
        yield Hit(folder / name, detail)


def search_tools(root: Path, visible: Callable[[Path, Path], bool] = lambda path, where: True) -> list[Tool]:
    def locate(args: Glob | Grep) -> Path:
        return root / Path(args.path).expanduser()

    async def page(flags: list[str], glob: str, where: Path, offset: int, limit: int) -> Result:
        folder, rows = await search_project(flags, glob, where, root)
        may_show = cache(visible)  # one file may have thousands of rows
        allowed = (hit for hit in sorted_hits(folder, rows) if may_show(hit.path, where))
        hits = list(islice(allowed, offset, offset + limit + 1))
        lines = [hit.shown_from(root) for hit in hits[:limit]]
        if len(hits) > limit:
            lines.append(f"[There are more than these {limit}. Narrow the search, or use Grep's offset.]")
        return Result("\n".join(lines) or NOTHING)

    async def glob(args: Glob) -> Result:
        return await page(["--files"], args.pattern, locate(args), 0, MAX_RESULTS)

    async def grep(args: Grep) -> Result:
        limit = min(args.head_limit or MAX_RESULTS, MAX_RESULTS)
        return await page(args.flags(), args.glob, locate(args), args.offset, limit)

    def reads(args: Glob | Grep) -> Access:
        return Access("read", str(locate(args)), read_only=True)

    return [define(Grep, grep, reads), define(Glob, glob, reads)]
