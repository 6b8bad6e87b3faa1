"""Notes that outlast a conversation: Markdown files, in one folder for each scope."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from minicoder.tool import Access, Arguments, Result, Tool, define
from minicoder.tools.files import save
from minicoder.transcript import project_folder, state_folder

MAX_NOTE_CHARS = 10_000


class Memory(Arguments):
    """Keep a short, lasting fact for later conversations, or forget one. Saving a name again
    replaces it. Notes are recalled when relevant.
    Scope: user (all projects), project, team (checked in)."""

    name: str
    action: Literal["save", "forget"] = "save"
    text: str = ""
    scope: Literal["user", "project", "team"] = "project"


@dataclass(frozen=True)
class Note:
    scope: str
    name: str
    text: str


class Notes:
    def __init__(self, root: Path) -> None:
        self.folders = {
            "user": state_folder() / "memory",
            "project": project_folder(root) / "memory",
            "team": root / ".minicoder" / "memory",
        }

    def tool(self) -> Tool:
        return define(Memory, self.change, self.access)

    def access(self, args: Memory) -> Access:
        path = str(self.locate(args.scope, args.name))
        if args.scope == "team":  # a file in the project, like any other
            return Access("write", path)
        if args.scope == "user":  # one bad page read here must not plant a note in every project
            return Access("external", path)
        return Access("internal", path)

    async def change(self, args: Memory) -> Result:
        path = self.locate(args.scope, args.name)
        if args.action == "forget":
            path.unlink()
            return Result(f"Forgot the {args.scope} note {args.name}.")
        if not 0 < len(args.text.strip()) <= MAX_NOTE_CHARS:
            raise ValueError(f"A note needs a text, of at most {MAX_NOTE_CHARS:,} characters.")
        saved = f"Saved the {args.scope} note {args.name}."
        if path.exists():  # the name may have been taken, and then the model can put that right
            saved += f" It replaces:\n{self.read(path)}"
        save(path, f"{args.text.strip()}\n".encode())
        return Result(saved)

    def locate(self, scope: str, name: str) -> Path:
        if not name.replace("-", "").replace("_", "").isalnum():
            raise ValueError(f"{name!r} cannot name a note. Use plain words, such as test-command.")
        path = self.folders[scope] / f"{name}.md"
        if scope == "team" and path.resolve() != path:
            raise ValueError(f"{path} is a link, and could lead to any file on this machine.")
        return path

    def read(self, path: Path) -> str:
        return path.read_text("utf-8-sig", errors="replace")[:MAX_NOTE_CHARS].strip()

    def all(self) -> list[Note]:
        notes = []
        for scope, folder in self.folders.items():
            for path in sorted(folder.glob("*.md")):
                if scope != "team" or path.resolve() == path:  # a team's links are not followed
                    notes.append(Note(scope, path.stem, self.read(path)))
        return notes
