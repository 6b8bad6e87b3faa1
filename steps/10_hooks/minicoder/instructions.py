"""What people write for an agent: rules in CLAUDE.md or AGENTS.md, and skills."""

import os
import re
from dataclasses import replace
from pathlib import Path

from minicoder.messages import reminder
from minicoder.tool import Call, Result, Tool


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def rule_files(folder: Path) -> list[Path]:
    """AGENTS.md is the fallback: a project that keeps both usually says the same thing twice."""
    for names in (["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"], ["AGENTS.md"]):
        found = [folder / name for name in names if os.path.isfile(folder / name)]
        if found:
            return found
    return []


def read_inside(path: Path, folder: Path) -> str:
    """A cloned project's CLAUDE.md could be a link to your SSH key."""
    if not path.resolve().is_relative_to(folder):
        return "Left out: it links to a file outside the project."
    return path.read_text("utf-8-sig", errors="replace")


class Instructions:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.loaded: set[Path] = set()
        self.added = ""  # the rules that turned up after the start

    def at_start(self) -> str:
        """From the most general to the most particular, since later words weigh more."""
        parts = [path.read_text("utf-8-sig") for path in rule_files(user_folder())]
        return "\n\n".join([*parts, self.in_folders([self.root])]).strip()

    def for_file(self, file: Path) -> str:
        folders = [folder for folder in reversed(file.parents) if folder.is_relative_to(self.root)]
        return self.in_folders(folders)

    def in_folders(self, folders: list[Path]) -> str:
        """The rules in these folders that the model has not yet been given."""
        parts = []
        for folder in folders:
            for path in rule_files(folder):
                if path not in self.loaded:
                    self.loaded.add(path)
                    parts.append(f"## From {path}\n{read_inside(path, self.root)}")
        return "\n\n".join(parts)


def with_folder_rules(tool: Tool, instructions: Instructions) -> Tool:
    """Rules that turn up later ride on a result, so the system prompt never has to change."""

    async def run(call: Call) -> Result:
        result = await tool.run(call)
        if result.is_error:
            return result
        file = Path(os.path.normpath(instructions.root / tool.access(call).target))
        rules = instructions.for_file(file)
        if not rules:
            return result
        instructions.added += f"{rules}\n"
        return replace(result, text=f"{result.text}\n{reminder(rules)['text']}")

    return replace(tool, run=run)


def skill_list(root: Path) -> str:
    """One line for each skill. The rest of it costs nothing until the model reads the file."""
    lines = []
    for path in sorted(root.glob(".claude/skills/*/SKILL.md")):
        description = re.search(r"(?m)^description:(.*)", read_inside(path, root))
        if description:
            lines.append(f"- {path.parent.name}: {description[1].strip()} ({path})")
    return "\n".join(lines)
