"""Read, Write and Edit. They share one fact: what each file held when the model last saw it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from minicoder.tool import Access, Arguments, Result, Tool, define


class Read(Arguments):
    """Read a file. Each line comes after its number and a tab, which are not part of the file."""

    file_path: str


class Write(Arguments):
    """Create a file, or replace all of one that you have read. For a small change, use Edit."""

    file_path: str
    content: str


class Edit(Arguments):
    """Replace text that appears exactly once in a file that you have read."""

    file_path: str
    old_string: str
    new_string: str


class Files:
    def __init__(self, root: Path, max_bytes: int = 200_000) -> None:
        self.root = root
        self.max_bytes = max_bytes
        self.seen: dict[Path, bytes] = {}

    def tools(self) -> list[Tool]:
        return [
            define(Read, self.read, lambda args: Access("read", args.file_path, read_only=True)),
            define(Write, self.change, lambda args: Access("write", args.file_path)),
            define(Edit, self.change, lambda args: Access("write", args.file_path)),
        ]

    async def read(self, args: Read) -> Result:
        path = (self.root / args.file_path).resolve()
        data = self.load(path)
        lines = [f"{number}\t{line.decode()}" for number, line in enumerate(data.splitlines(), 1)]
        self.seen[path] = data
        return Result("\n".join(lines))

    async def change(self, args: Write | Edit) -> Result:
        path = (self.root / args.file_path).resolve()
        before = self.load(path) if path.exists() else b""
        if before and before != self.seen.get(path):
            raise ValueError(f"{args.file_path} is unread, or has changed since. Read it first.")
        after = self.revise(before, args)
        save(path, after)
        self.seen[path] = after
        return Result(f"Saved {args.file_path}.")

    def revise(self, before: bytes, args: Write | Edit) -> bytes:
        newline = "\r\n" if b"\r\n" in before else "\n"  # the model sees and writes only \n
        if isinstance(args, Write):
            return args.content.replace("\n", newline).encode()
        old = args.old_string.replace("\n", newline).encode()
        new = args.new_string.replace("\n", newline).encode()
        if before.count(old) != 1:
            raise ValueError(f"old_string appears {before.count(old)} times. It must appear once.")
        return before.replace(old, new)

    def load(self, path: Path) -> bytes:
        if not path.is_file() or path.stat().st_size > self.max_bytes:
            raise ValueError(f"{path} does not exist, or is no file of {self.max_bytes} B or less.")
        return path.read_bytes()


def save(path: Path, data: bytes) -> None:
    """Write a copy and swap it in, so that a full disk cannot leave half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        copy = Path(folder, path.name)
        if path.exists():
            shutil.copy(path, copy)  # for its mode: a script stays executable
        copy.write_bytes(data)
        copy.replace(path)
