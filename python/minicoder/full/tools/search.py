"""Glob and Grep: find files by name, and lines by content."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, Field

from minicoder.full.common.lookalikes import missing
from minicoder.full.common.ripgrep import ripgrep, under_foreign_rules
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_RESULTS = 200
NOTHING = "No matches. A folder that .gitignore lists is left out, unless `path` is inside it."
LINES = ["--with-filename", "--no-context-separator", "--max-columns=300", "--max-columns-preview"]


class Glob(Arguments):
    """List the files that match a pattern such as `src/**/*.py`."""

    pattern: str
    path: str = "."


class Grep(Arguments):
    """Search file contents with a ripgrep regular expression. Use output_mode `content` to see the lines."""

    pattern: str
    path: str = "."
    glob: str = ""
    type: str = Field("", description="Such as py or js")
    output_mode: Literal["files_with_matches", "content", "count"] = "files_with_matches"
    ignore_case: bool = Field(False, alias="-i")
    line_numbers: bool = Field(True, alias="-n")
    after: int = Field(0, alias="-A")
    before: int = Field(0, alias="-B")
    context: int = Field(0, validation_alias=AliasChoices("-C", "context"))
    head_limit: int = Field(MAX_RESULTS, ge=0)
    offset: int = Field(0, ge=0)
    multiline: bool = False

    def flags(self) -> list[str]:
        wanted = {
            "--files-with-matches": self.output_mode == "files_with_matches",
            "--count": self.output_mode == "count",
            "--ignore-case": self.ignore_case,
            "--line-number": self.line_numbers,
            "--multiline": self.multiline,
            "--multiline-dotall": self.multiline,
            f"--type={self.type}": self.type
            and self.glob.strip("*/")[:1] in ("", "!"),  # or the glob decides
            f"--after-context={self.after or self.context}": True,
            f"--before-context={self.before or self.context}": True,
        }
        return [*(flag for flag, on in wanted.items() if on), *LINES, "--crlf", f"--regexp={self.pattern}"]


def is_cut_off(folder: Path, root: Path) -> bool:
    """ripgrep reads every .gitignore above a folder or none, so here it would miss the project's own."""
    return root.resolve() in folder.resolve().parents and under_foreign_rules(folder, root)


async def unignored(folder: Path, root: Path, flags: Sequence[str] = ()) -> set[str]:
    """The files in a folder that no .gitignore hides, named as a search there names them."""
    if not is_cut_off(folder, root):
        return set((await ripgrep(["--files", *flags], folder, root=root)).split("\0")[:-1])
    prefix = f"./{folder.resolve().relative_to(root.resolve()).as_posix()}/"
    names = (await ripgrep(["--files", *flags], root)).split("\0")
    return {"./" + name.removeprefix(prefix) for name in names if name.startswith(prefix)}


async def search(flags: list[str], glob: str, where: Path, root: Path) -> tuple[Path, list[str]]:
    """The folder that ripgrep ran in, and its rows: a path, and perhaps a NUL and a line."""
    if not where.exists():
        raise ValueError(missing(where))
    folder, target = (where, ".") if where.is_dir() else (where.parent, where.name)
    glob = glob.strip().removeprefix(folder.as_posix()).removeprefix("./")
    narrow = [f"--glob={glob}"] if glob.strip("*/") else []
    end = "\0" if {"--files", "--files-with-matches"} & set(flags) else "\n"
    rows = (await ripgrep([*flags, *narrow], folder, target, root)).split(end)[:-1]
    if "--no-ignore" in flags or not where.is_dir():
        return folder, rows
    # To ripgrep, a glob outranks .gitignore, so `src/**` would bring in src/node_modules.
    if narrow and glob.endswith(("/*", "/**")):
        wanted = await unignored(folder, root)
    elif is_cut_off(folder, root):
        by_name = [] if "/" in glob.removeprefix("**/") else narrow  # it means the same from the root
        wanted = await unignored(folder, root, by_name)
    else:
        return folder, rows
    return folder, [row for row in rows if row.partition("\0")[0] in wanted]


def search_tools(root: Path, visible: Callable[[Path, Path], bool] = lambda path, where: True) -> list[Tool]:
    def locate(args: Glob | Grep) -> Path:
        return root / Path(args.path).expanduser()

    async def page(flags: list[str], glob: str, where: Path, offset: int, limit: int) -> Result:
        folder, rows = await search(flags, glob, where, root)
        if not rows and where != root and where.is_dir() and not await unignored(where, root):
            folder, rows = await search([*flags, "--no-ignore"], glob, where, root)  # such as all of .venv
        rows.sort(key=lambda row: row.partition("\0")[0])  # threads end in any order; pages must not overlap
        paths = ((folder / name, rest) for name, _, rest in (row.partition("\0") for row in rows))
        hits = list(islice(((p, rest) for p, rest in paths if visible(p, where)), offset, offset + limit + 1))
        lines = [
            (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
            + (rest and ":" + rest.removesuffix("\r"))
            for path, rest in hits[:limit]
        ]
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
