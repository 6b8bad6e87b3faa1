"""Read, Write and Edit for files as they really are: huge, oddly encoded, or changing under us.

They take the book's arguments, and replace its `Files`: every step there has more to do here.
"""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from minicoder.full.common.atomic import save
from minicoder.full.common.encoding import from_utf8, to_utf8
from minicoder.full.tools.diffs import diff
from minicoder.full.tools.lookalikes import lookalike, missing
from minicoder.full.tools.notebook_edit import edit_notebook, remarks
from minicoder.full.tools.notebook_file import Notebook, is_notebook, parse
from minicoder.full.tools.notebook_text import read_notebook, sources
from minicoder.full.tools.paging import MAX_READ_CHARS, numbered
from minicoder.full.tools.pdfs import is_pdf, read_pdf
from minicoder.full.tools.seen import SHOWN, UNSEEN, Seen, Sight, after_edit, first_sight
from minicoder.full.tools.splice import NEWLINE, restyle, splice
from minicoder.tool import Access, Result, Tool, define
from minicoder.tools import files as book
from minicoder.tools.files import Write

MAX_FILE_BYTES = 256_000_000
MAX_DIFF_BYTES = 1_000_000
MAX_QUICK_BYTES = 200_000  # a larger file is read on another thread, so that Esc still works


class Read(book.Read):
    __doc__ = book.Read.__doc__

    offset: int = Field(1, ge=0, description="First line")
    limit: int = Field(2000, ge=1)


class Edit(book.Edit):
    """Replace exact text in a file that you have read.
    old_string must appear once, unless replace_all is set."""

    old_string: str = Field(min_length=1)
    replace_all: bool = False


@dataclass(frozen=True)
class Plan:
    """A change that is worked out but not yet saved."""

    before: bytes | None  # as on disk; None for a new file
    after: bytes
    diff: str
    sight: Sight  # what the model will know of the file afterwards
    remarks: str = ""  # for the model


@dataclass(frozen=True)
class HardenedFiles:
    root: Path
    seen: Seen
    page_chars: int

    def tools(self) -> list[Tool]:
        def reads(args: Read) -> Access:
            return Access("read", str(self.locate(args)), read_only=True)

        def writes(args: Write | Edit) -> Access:
            return Access("write", str(self.locate(args)))

        def preview(args: Write | Edit) -> str:
            return self.plan(args).diff

        return [
            define(Read, self.read, reads),
            define(Write, self.change, writes, preview),
            define(Edit, self.change, writes, preview),
        ]

    def locate(self, args: Read | Write | Edit) -> Path:
        if args.file_path.startswith("~"):
            return self.root / Path(args.file_path).expanduser()
        return self.root / args.file_path

    async def read(self, args: Read) -> Result:
        path = self.locate(args)
        first = max(args.offset, 1)
        if is_pdf(path):
            return await read_pdf(path, first, args.limit, self.page_chars)

        def look() -> tuple[Result, list[int], Sight]:
            data = to_utf8(load(path))
            if is_notebook(path):
                result, whole_lines = read_notebook(data, first, args.limit, self.page_chars)
                return result, whole_lines, first_sight(data)
            page, whole_lines = numbered(data, first, args.limit, self.page_chars)
            return Result(page), whole_lines, first_sight(data)

        if path.is_file() and path.stat().st_size > MAX_QUICK_BYTES:
            result, whole_lines, sight = await asyncio.to_thread(look)
        else:
            result, whole_lines, sight = look()
        self.seen.record_read(path, sight, whole_lines)
        return result

    async def change(self, args: Write | Edit) -> Result:
        # The thread only plans. An interrupt cannot stop it, so it must not be the one to save.
        plan = await asyncio.to_thread(self.plan, args)
        path = self.locate(args)
        now = load(path) if path.exists() else None
        if now != plan.before:
            raise ValueError(f"{path} has changed since you read it. Read it again.")
        save(path, plan.after)
        self.seen.record(path, plan.sight)
        return Result(f"Saved {args.file_path}.{plan.remarks}", diff=plan.diff)

    def plan(self, args: Write | Edit) -> Plan:
        """The preview and the change both come from here, so they agree."""
        path = self.locate(args)
        if is_pdf(path):
            raise ValueError(f"{path} is a PDF, which Write and Edit cannot change.")
        if isinstance(args, Write) and is_notebook(path) and args.content.startswith(("<notebook", "<cell")):
            raise ValueError("Write takes a notebook's JSON. The tags that Read shows are only for Edit.")
        if isinstance(args, Write) and not path.exists():
            if lookalike(path):
                raise ValueError(f"{missing(path)} Nobody could tell a new one from it.")
            after = args.content.encode()
            return Plan(None, after, describe(args, b"", after), first_sight(after, SHOWN))
        stored = load(path)
        before = to_utf8(stored)
        sight = self.seen.require_unchanged(path, before)
        if from_utf8(before, like=stored) != stored:
            raise ValueError(f"{path} is damaged UTF-16 or UTF-32. Saving it would lose the damaged part.")
        notebook = parse(before) if is_notebook(path) else None
        if notebook and isinstance(args, Edit):
            return plan_cells(args, notebook, stored, sight)
        if notebook and UNSEEN in sight.lines:
            raise ValueError(f"Write would lose the metadata and outputs of {path}. Use Edit on its cells.")
        if isinstance(args, Write):
            self.seen.require_whole(path, sight)
            after = restyle(args.content, like=before)
            sight = first_sight(after, SHOWN)
            where = ""
        else:
            after = splice(before, args.old_string, args.new_string, everywhere=args.replace_all)
            sight = after_edit(sight, before, after)
            where = where_replaced(before, args.old_string)
        return Plan(stored, from_utf8(after, like=stored), describe(args, before, after), sight, where)


def where_replaced(before: bytes, old_string: str) -> str:
    """A resumed conversation also numbers the lines of its edits by this."""
    data = NEWLINE.sub(b"\n", before) if b"\r" in before else before
    old = NEWLINE.sub(b"\n", old_string.encode())
    line = data.count(b"\n", 0, data.find(old)) + 1
    count = data.count(old)
    if count > 1:
        return f" Replaced at line {line}, the first of {count} places."
    return f" Replaced at line {line}."


def plan_cells(args: Edit, notebook: Notebook, stored: bytes, sight: Sight) -> Plan:
    after = edit_notebook(notebook, args.old_string, args.new_string, everywhere=args.replace_all)
    edited = parse(after)
    if edited is None:
        raise ValueError("That would damage the notebook, so nothing was changed.")
    change = describe(args, sources(notebook), sources(edited))
    sight = first_sight(after, UNSEEN if UNSEEN in sight.lines else SHOWN)
    return Plan(stored, from_utf8(after, like=stored), change, sight, remarks(notebook, edited))


def file_tools(root: Path, seen: Seen | None = None, page_chars: int = MAX_READ_CHARS) -> list[Tool]:
    return HardenedFiles(root, seen or Seen(), page_chars).tools()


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


def describe(args: Write | Edit, before: bytes, after: bytes) -> str:
    """The change as a diff. A large file takes too long to compare, so there the arguments speak."""
    if len(before) <= MAX_DIFF_BYTES:
        return diff(before, after)
    if isinstance(args, Write):
        return f"(in place of all {len(before)} bytes)\n{diff(b'', after)}"
    where = "everywhere" if args.replace_all else "once"
    return f"({where} in a large file)\n{diff(args.old_string.encode(), args.new_string.encode())}"
