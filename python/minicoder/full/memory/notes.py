"""The book's notes, made safe for names, files and headers as people really write them."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from minicoder.full.common.atomic import save
from minicoder.full.common.frontmatter import read_text, split_header
from minicoder.full.common.index import stamp
from minicoder.notes import MAX_NOTE_CHARS, Memory, Notes
from minicoder.tool import Result, Tool, define

FORMAT = 1  # of a note whose header does not say otherwise
VERSION_LINE = re.compile(r"""^format:[ \t]+["']?(\d+)["']?(?:[ \t]+#.*|[ \t]*)\n""", re.MULTILINE)
FILE_NAME = re.compile(
    r"""
    (?! \. )                                      # not hidden
    (?! (con|prn|aux|nul|com\d|lpt\d) (\.|$) )    # nor a device on Windows
    [^/\\:*?"<>|]{1,100}
    """,
    re.IGNORECASE | re.VERBOSE,
)

Folders = Mapping[str, Path]  # by scope


class CheckedNotes(Notes):
    def __init__(self, folders: Folders) -> None:
        self.folders = dict(folders)

    def tool(self) -> Tool:
        return define(Memory, self.change, self.access, self.preview)

    def locate(self, scope: str, name: str) -> Path:
        stem = name.strip().removesuffix(".md")
        if not (FILE_NAME.fullmatch(stem) and stem.isprintable()):
            raise ValueError(f"{name!r} cannot name a note. Use plain words, such as test-command.")
        return self.file(scope, f"{stem}.md")

    def file(self, scope: str, file_name: str) -> Path:
        if scope not in self.folders:
            raise ValueError(f"There are no {scope} notes here. Use one of: {', '.join(self.folders)}.")
        folder = self.folders[scope]
        path = folder / file_name
        # Team notes come with a clone, and a link among them could point at any file on this machine.
        if scope == "team" and any(each.is_symlink() for each in (path, folder, folder.parent)):
            raise ValueError(f"{path}: a team note and its folders may not be symbolic links")
        return path

    def read(self, path: Path) -> str:
        """All that was written, but for the version. A header is text too, whether or not it is YAML."""
        header, body = split_header(read_text(path))
        version = VERSION_LINE.search(header)
        if version and version[1] != str(FORMAT):
            raise ValueError(f"{path}: this version of Minicoder reads only notes of format {FORMAT}")
        return (VERSION_LINE.sub("", header) + body).strip()

    def before_and_after(self, args: Memory) -> tuple[str, str]:
        """Raises ValueError if the change cannot be made."""
        path = self.locate(args.scope, args.name)
        before = self.read(path) if path.exists() else ""
        if args.action == "forget":
            if not path.exists():
                raise ValueError(f"There is no {args.scope} note named {args.name}.")
            return before, ""
        if not 0 < len(args.text.strip()) <= MAX_NOTE_CHARS:
            raise ValueError(f"A note needs a text, of at most {MAX_NOTE_CHARS:,} characters.")
        return before, args.text.strip()

    def preview(self, args: Memory) -> str:
        before, after = self.before_and_after(args)
        lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))
        return "\n".join(lines[2:])  # the first two would name the files

    async def change(self, args: Memory) -> Result:
        path = self.locate(args.scope, args.name)
        before, after = self.before_and_after(args)
        diff = self.preview(args)
        if args.action == "forget":
            path.unlink()
            return Result(f"Forgot the {args.scope} note {path.stem}.", diff=diff)
        header = ""
        if after.startswith("---"):  # which would pass for a header of ours
            header = f"---\nformat: {FORMAT}\n---\n"
        save(path, f"{header}{after}\n".encode())
        saved = f"Saved the {args.scope} note {path.stem}."
        if before not in after:  # the name may have been taken, and then the model can put that right
            saved += f" It replaces:\n{before[:MAX_NOTE_CHARS]}"
        return Result(saved, diff=diff)

    def stamps(self) -> dict[str, int]:
        """One for every note, by `scope/name.md`. This is how we notice what people changed by hand."""
        stamps = {}
        for scope, folder in self.folders.items():
            if not folder.is_dir():
                continue
            for entry in os.scandir(folder):
                name = entry.name.encode(errors="replace").decode()
                try:
                    if name.endswith((".md", ".MD")) and not name.startswith(".") and entry.is_file():
                        stamps[f"{scope}/{name}"] = stamp(entry.stat())
                except OSError:
                    continue  # deleted this instant, or a link that leads nowhere
        return stamps
