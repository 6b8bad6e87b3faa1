"""Read, Write and Edit. They share one fact: what each file held when the model last saw it."""

import asyncio
import io
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from minicoder.full.common.atomic import save
from minicoder.full.common.encoding import from_utf8, to_utf8
from minicoder.full.common.lookalikes import lookalike, missing
from minicoder.full.tools.diffs import diff
from minicoder.full.tools.seen import (
    SHOWN,
    Seen,
    Sight,
    after_edit,
    after_read,
    fingerprint,
    first_sight,
    require_whole,
)
from minicoder.full.tools.splice import restyle, splice
from minicoder.tool import Access, Arguments, Result, Tool, define

MAX_FILE_BYTES = 256_000_000
MAX_READ_CHARS = 50_000
MAX_LINE_CHARS = 2_000
MAX_DIFF_BYTES = 1_000_000
MAX_QUICK_BYTES = 200_000  # a larger file is read on another thread, so that Esc still works


class Read(Arguments):
    """Read a file. Each line comes after its number and a tab, which are not part of the file."""

    file_path: str
    offset: int = Field(1, ge=0, description="First line")
    limit: int = Field(2000, ge=1)


class Write(Arguments):
    """Create a file, or replace one that you have read in full. For a small change, use Edit."""

    file_path: str
    content: str


class Edit(Arguments):
    """Replace exact text in a file that you have read.
    old_string must appear once, unless replace_all is set."""

    file_path: str
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False


class Plan(NamedTuple):
    before: bytes | None  # as on disk; None for a new file
    after: bytes
    diff: str
    sight: Sight


def load(path: Path) -> bytes:
    if not path.exists():
        raise ValueError(missing(path))
    if not path.is_file():  # reading a pipe or a device might never end
        raise ValueError(f"{path} is not a regular file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Use Grep or Bash on it.")
    data = path.read_bytes()
    if b"\0" in to_utf8(data[:8000]):
        raise ValueError(f"{path} is binary, or UTF-16 with no byte order mark.")
    return data


def numbered(data: bytes, first: int, limit: int, room: int) -> tuple[str, list[int]]:
    """A page, and the numbers of the lines that it shows whole."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace")
    page: list[str] = []
    whole = []
    for number, line in enumerate(islice(lines, first - 1, None), first):
        cut = len(line.removesuffix("\n")) > MAX_LINE_CHARS
        row = f"{number}\t{line[:MAX_LINE_CHARS]} [line cut]\n" if cut else f"{number}\t{line}"
        room -= len(row)
        if len(page) == limit or (page and room < 0):
            page.append(f"[There is more: read on with offset={number}.]")
            break
        page.append(row)
        if not cut:
            whole.append(number)
    if page:
        return "".join(page), whole
    return f"[The file ends before line {first}.]" if data else "[The file is empty.]", []


def shown(args: Write | Edit, before: bytes, after: bytes) -> str:
    """The change as a diff. A large file takes too long to compare, so there the arguments speak."""
    if len(before) <= MAX_DIFF_BYTES:
        return diff(before, after)
    if isinstance(args, Write):
        return f"(in place of all {len(before)} bytes)\n{diff(b'', after)}"
    where = "everywhere" if args.replace_all else "once"
    return f"({where} in a large file)\n{diff(args.old_string.encode(), args.new_string.encode())}"


def refuse_twin(path: Path) -> None:
    if lookalike(path):
        raise ValueError(f"{missing(path)} Nobody could tell a new one from it.")


def file_tools(root: Path, seen: Seen | None = None, room: int = MAX_READ_CHARS) -> list[Tool]:
    seen = {} if seen is None else seen

    def locate(args: Read | Write | Edit) -> Path:
        return root / Path(args.file_path).expanduser()

    def remember(path: Path, sight: Sight) -> None:
        seen.pop(path.resolve(), None)
        seen[path.resolve()] = sight

    def last_seen(path: Path, data: bytes) -> Sight:
        if path.resolve() not in seen:
            raise ValueError(f"Read {path} before you change it.")
        if seen[path.resolve()].fingerprint != fingerprint(data):
            raise ValueError(f"{path} has changed since you read it. Read it again.")
        return seen[path.resolve()]

    def plan(args: Write | Edit) -> Plan:
        """The preview and the change both come from here, so they agree."""
        path = locate(args)
        if isinstance(args, Write) and not path.exists():
            refuse_twin(path)
            after = args.content.encode()
            return Plan(None, after, shown(args, b"", after), first_sight(after, SHOWN))
        stored = load(path)
        before = to_utf8(stored)
        sight = last_seen(path, before)
        if from_utf8(before, like=stored) != stored:
            raise ValueError(f"{path} is damaged UTF-16 or UTF-32. Saving it would lose the damaged part.")
        if isinstance(args, Write):
            require_whole(path, sight)
            after = restyle(args.content, like=before)
            sight = first_sight(after, SHOWN)
        else:
            after = splice(before, args.old_string, args.new_string, args.replace_all)
            sight = after_edit(sight, before, after)
        return Plan(stored, from_utf8(after, like=stored), shown(args, before, after), sight)

    def look(args: Read) -> tuple[str, list[int], Sight]:
        data = to_utf8(load(locate(args)))
        page, whole_lines = numbered(data, max(args.offset, 1), args.limit, room)
        return page, whole_lines, first_sight(data)

    async def read(args: Read) -> Result:
        path = locate(args)
        if path.is_file() and path.stat().st_size > MAX_QUICK_BYTES:
            page, whole_lines, sight = await asyncio.to_thread(look, args)
        else:
            page, whole_lines, sight = look(args)
        remember(path, after_read(seen.get(path.resolve()), sight, whole_lines))
        return Result(page)

    async def change(args: Write | Edit) -> Result:
        # The thread only plans. An interrupt cannot stop it, so it must not be the one to save.
        before, after, difference, sight = await asyncio.to_thread(plan, args)
        path = locate(args)
        now = load(path) if path.exists() else None
        if now != before:
            raise ValueError(f"{path} has changed since you read it. Read it again.")
        save(locate(args), after)
        remember(path, sight)
        return Result(f"Saved {args.file_path}.", diff=difference)

    def writes(args: Write | Edit) -> Access:
        return Access("write", str(locate(args)))

    return [
        define(Read, read, lambda args: Access("read", str(locate(args)), read_only=True)),
        define(Write, change, writes, lambda args: plan(args).diff),
        define(Edit, change, writes, lambda args: plan(args).diff),
    ]
