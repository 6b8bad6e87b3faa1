"""Notes are Markdown files, one folder for each scope. This module does not know how they are searched."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from minicoder.full.common.atomic import save
from minicoder.full.common.frontmatter import read_text, split_header
from minicoder.full.common.index import stamp
from minicoder.tool import Access, Arguments, Result, Tool, define

FORMAT = 1  # of a note whose header does not say otherwise
VERSION_LINE = re.compile(r"""^format:[ \t]+["']?(\d+)["']?(?:[ \t]+#.*|[ \t]*)\n""", re.MULTILINE)
MAX_NOTE_CHARS = 10_000
NAME = re.compile(r'(?!\.|(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^/\\:*?"<>|]{1,100}', re.IGNORECASE)

Folders = Mapping[str, Path]  # by scope


class Memory(Arguments):
    """Keep a short, lasting fact for later conversations, or forget one. Saving a name again replaces it.
    Notes are recalled when relevant. Scope: user (all projects), project, team (checked in)."""

    name: str
    action: Literal["save", "forget"] = "save"
    text: str = ""
    scope: Literal["user", "project", "team"] = "project"


def scan(folders: Folders) -> dict[str, int]:
    """A stamp for every note, by `scope/name.md`. This is how we notice what people changed by hand."""
    stamps = {}
    for scope, folder in folders.items():
        for entry in os.scandir(folder) if folder.is_dir() else ():
            name = entry.name.encode(errors="replace").decode()
            try:
                if name.endswith((".md", ".MD")) and not name.startswith(".") and entry.is_file():
                    stamps[f"{scope}/{name}"] = stamp(entry.stat())
            except OSError:
                continue  # deleted this instant, or a link that leads nowhere
    return stamps


def locate(folders: Folders, scope: str, file_name: str) -> Path:
    if scope not in folders:
        raise ValueError(f"There are no {scope} notes here. Use one of: {', '.join(folders)}.")
    folder = folders[scope]
    path = folder / file_name
    # Team notes come with a clone, and a link among them could point at any file on this machine.
    if scope == "team" and any(each.is_symlink() for each in (path, folder, folder.parent)):
        raise ValueError(f"{path}: a team note and its folders may not be symbolic links")
    return path


def read_note(path: Path) -> str:
    """All that was written, but for the version. A header is text too, whether or not it is YAML."""
    header, body = split_header(read_text(path))
    version = VERSION_LINE.search(header)
    if version and version[1] != str(FORMAT):
        raise ValueError(f"{path}: this version of Minicoder reads only notes of format {FORMAT}")
    return (VERSION_LINE.sub("", header) + body).strip()


def memory_tool(folders: Folders) -> Tool:
    def path_of(args: Memory) -> Path:
        name = args.name.strip().removesuffix(".md")
        if not (NAME.fullmatch(name) and name.isprintable()):
            raise ValueError(f"{args.name!r} cannot name a note. Use plain words, such as test-command.")
        return locate(folders, args.scope, f"{name}.md")

    def old_text(args: Memory) -> str:
        path = path_of(args)
        if args.action == "forget" and not path.exists():
            raise ValueError(f"There is no {args.scope} note named {args.name}.")
        return read_note(path) if path.exists() else ""

    def new_text(args: Memory) -> str:
        if args.action == "save" and not 0 < len(args.text.strip()) <= MAX_NOTE_CHARS:
            raise ValueError(f"A note needs a text, of at most {MAX_NOTE_CHARS:,} characters.")
        return args.text.strip() if args.action == "save" else ""

    def preview(args: Memory) -> str:
        diff = difflib.unified_diff(old_text(args).splitlines(), new_text(args).splitlines(), lineterm="")
        return "\n".join(list(diff)[2:])

    async def run(args: Memory) -> Result:
        path, old, new, diff = path_of(args), old_text(args), new_text(args), preview(args)
        if args.action == "forget":
            path.unlink()
            return Result(f"Forgot the {args.scope} note {path.stem}.", diff=diff)
        header = f"---\nformat: {FORMAT}\n---\n" if new.startswith("---") else ""  # or it would pass for one
        save(path, f"{header}{new}\n".encode())
        # The model may have picked a name that was taken. Seeing the old text, it can put that right.
        replaced = "" if old in new else f" It replaces:\n{old[:MAX_NOTE_CHARS]}"
        return Result(f"Saved the {args.scope} note {path.stem}.{replaced}", diff=diff)

    def access(args: Memory) -> Access:
        if args.scope == "project":
            return Access("internal", str(path_of(args)))
        # A user note reaches every other project, so one bad page read here must not be able to plant it.
        return Access("write" if args.scope == "team" else "external", str(path_of(args)))

    return define(Memory, run, access, preview)
