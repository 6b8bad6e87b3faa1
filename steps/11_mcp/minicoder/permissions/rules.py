"""Rules such as `Bash(git log *)` and `Read(.env)`, and whether one covers what a call needs."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pathspec import GitIgnoreSpec

FILE_RULES = {"Read": "read", "Edit": "write", "Write": "write"}


@dataclass(frozen=True)
class Need:
    kind: str  # that of an Access, or "unknown" for what could not be worked out
    target: str  # an absolute path, or one command
    understood: bool = False  # a command that is known only to read
    guessed: bool = False  # a word that may name a file: enough to refuse, but needing no right


@dataclass(frozen=True)
class Rule:
    tool: str
    specifier: str = ""
    base: Path | None = None  # where a path that starts with one slash starts

    def __str__(self) -> str:
        return f"{self.tool}({self.specifier})" if self.specifier else self.tool

    def covers(self, tool: str, need: Need, root: Path) -> bool:
        named = fnmatchcase(f"{tool}__", f"{self.tool}__*")  # mcp__server names all of its tools
        if named and not self.specifier:
            return True
        if FILE_RULES.get(self.tool) == need.kind:
            return self.covers_path(Path(need.target), root)
        spaced = self.specifier.replace(":*", " *")  # `ls *` fits `ls` alone too, but not `lsof`
        fits = any(fnmatchcase(need.target, pattern) for pattern in (self.specifier, spaced))
        return named and need.kind != "unknown" and (fits or f"{need.target} *" == spaced)

    def covers_path(self, path: Path, root: Path) -> bool:
        """As in .gitignore, but the way that a pattern starts says where it starts."""
        folder, pattern = root, self.specifier or "**"
        starts = {"/": self.base or root, "./": root, "~/": Path.home(), "//": Path(path.anchor)}
        for start, place in starts.items():
            if self.specifier.startswith(start):
                folder, pattern = place, "/" + self.specifier.removeprefix(start)
        spec = GitIgnoreSpec.from_lines([pattern.lower()])  # many disks ignore case
        if not path.is_relative_to(folder):
            return False
        name = str(path.relative_to(folder)).lower()
        return spec.match_file(name) or spec.match_file(f"{name}/")  # `src/**` covers src too


def parse_rule(text: str, base: Path | None = None) -> Rule:
    found = re.fullmatch(r"((?:[A-Z*]|mcp)[\w*-]*)(?:\((.+)\))?", text.strip())
    if not found:
        raise ValueError(f"{text!r} is not a rule. Write Tool or Tool(specifier), as in Bash(ls *)")
    return Rule(found[1], found[2] or "", base)
