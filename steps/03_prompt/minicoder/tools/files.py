"""Read, Write and Edit. They share one fact: what each file held when the model last saw it."""

import hashlib
import io
from itertools import islice
from pathlib import Path

from pydantic import Field

from minicoder.atomic import save
from minicoder.tool import Access, Arguments, Result, Tool, define
from minicoder.tools.splice import diff, restyle, splice

MAX_FILE_BYTES = 256_000_000
MAX_READ_CHARS = 50_000
MAX_LINE_CHARS = 2_000
MAX_DIFF_BYTES = 1_000_000
MAX_KEPT_BYTES = 200_000

Seen = dict[Path, bytes | str]  # the fingerprint of each file, with the latest last


class Read(Arguments):
    """Read a file. Each line comes after its number and a tab, which are not part of the file."""

    file_path: str
    offset: int = Field(1, ge=0, description="First line")
    limit: int = Field(2000, ge=1)


class Write(Arguments):
    """Create a file, or replace all of one that you have read. For a small change, use Edit."""

    file_path: str
    content: str


class Edit(Arguments):
    """Replace exact text in a file that you have read.
    old_string must appear once, unless replace_all is set."""

    file_path: str
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False


def load(path: Path) -> bytes:
    if not path.is_file():  # reading a pipe or a device might never end
        raise ValueError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Use Grep or Bash on it.")
    data = path.read_bytes()
    if b"\0" in data[:8000]:
        raise ValueError(f"{path} is binary or UTF-16, not UTF-8 text.")
    return data


def numbered(data: bytes, first: int, limit: int, room: int) -> str:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace")
    page, size = list[str](), 0
    for number, line in enumerate(islice(lines, first - 1, None), first):
        if len(page) == limit or size > room:
            return "".join(page) + f"[There is more: read on with offset={number}.]"
        if len(line) > MAX_LINE_CHARS:
            line = line[:MAX_LINE_CHARS] + " [line cut]\n"
        page.append(f"{number}\t{line}")
        size += len(page[-1])
    return "".join(page) or (f"[The file ends before line {first}.]" if data else "[The file is empty.]")


def shown(args: Write | Edit, before: bytes, after: bytes) -> str:
    """The change as a diff. A large file takes too long to compare, so there the arguments speak."""
    if len(before) <= MAX_DIFF_BYTES:
        return diff(before, after)
    if isinstance(args, Write):
        return f"(in place of all {len(before)} bytes)\n{diff(b'', after)}"
    where = "everywhere" if args.replace_all else "once"
    return f"({where} in a large file)\n{diff(args.old_string.encode(), args.new_string.encode())}"


def fingerprint(data: bytes) -> bytes | str:
    """The content, or a large file's hash. Not a timestamp: `touch` changes nothing that matters."""
    return data if len(data) <= MAX_KEPT_BYTES else hashlib.sha256(data).hexdigest()


def file_tools(root: Path, seen: Seen | None = None, room: int = MAX_READ_CHARS) -> list[Tool]:
    seen = {} if seen is None else seen

    def locate(args: Read | Write | Edit) -> Path:
        return root / Path(args.file_path).expanduser()

    def remember(path: Path, data: bytes) -> None:
        seen.pop(path := path.resolve(), None)
        seen[path] = fingerprint(data)

    def as_last_seen(path: Path) -> bytes:
        data = load(path)
        if path.resolve() not in seen:
            raise ValueError(f"Read {path} before you change it.")
        if seen[path.resolve()] != fingerprint(data):
            raise ValueError(f"{path} has changed since you read it. Read it again.")
        return data

    def plan(args: Write | Edit) -> tuple[bytes, bytes]:
        """The file before and after. The preview and the change both come from here, so they agree."""
        if isinstance(args, Write) and not locate(args).exists():
            return b"", args.content.encode()
        before = as_last_seen(locate(args))
        if isinstance(args, Write):
            return before, restyle(args.content, like=before)
        return before, splice(before, args.old_string, args.new_string, args.replace_all)

    async def read(args: Read) -> Result:
        path = locate(args)
        remember(path, data := load(path))
        return Result(numbered(data, max(args.offset, 1), args.limit, room))

    async def change(args: Write | Edit) -> Result:
        before, after = plan(args)
        save(locate(args), after)
        remember(locate(args), after)
        return Result(f"Saved {args.file_path}.", diff=shown(args, before, after))

    def writes(args: Write | Edit) -> Access:
        return Access("write", str(locate(args)))

    return [
        define(Read, read, lambda args: Access("read", str(locate(args)), read_only=True)),
        define(Write, change, writes, lambda args: shown(args, *plan(args))),
        define(Edit, change, writes, lambda args: shown(args, *plan(args))),
    ]
