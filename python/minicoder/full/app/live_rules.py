"""Deny and ask rules that arrive after the start: from a settings file that has changed, or from a skill."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from minicoder.full.app.inherited import anchored
from minicoder.full.config.locations import managed_files, managed_parts_folder, project_files, user_file
from minicoder.full.config.rule_text import parse_rule
from minicoder.full.config.settings import Settings
from minicoder.full.config.settings_file import read_file
from minicoder.full.permissions.trust import files_above
from minicoder.options import Options
from minicoder.permissions.rules import Rule
from minicoder.tool import Call, Result, Tool

Stamp = tuple[int, int, int] | None  # differs once a file has been saved; None if there is no file


def stamp_files(root: Path, options: Options) -> dict[Path, Stamp]:
    paths = [user_file(), *managed_files()]
    if options.settings:
        paths.append(options.settings)
    if not options.bare:
        paths += [*files_above(root), *project_files(root)]
    return {path: stamp(path) for path in paths}


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


@dataclass
class LiveRules:
    """A file can only add rules, so neither a slip in it nor a command that empties it drops one."""

    settings: Settings
    root: Path
    tell: Callable[[str], None]
    stamps: dict[Path, Stamp]
    for_request: list[Rule] = field(default_factory=list)
    managed_parts: Path = field(default_factory=managed_parts_folder)

    def watching(self, tool: Tool) -> Tool:
        async def run(call: Call) -> Result:
            self.refresh()
            return await tool.run(call)

        return replace(tool, run=run)

    def refresh(self) -> None:
        before = self.stamps
        paths = list(before)
        if self.managed_parts.is_dir():  # only there can a file appear under a new name
            paths += managed_files()
        self.stamps = {path: stamp(path) for path in paths}
        for path, now in self.stamps.items():
            if now != before.get(path):
                self.reread(path)

    def reread(self, path: Path) -> None:
        try:
            file = read_file(path)
        except ValueError as error:
            self.tell(f"{error} Its earlier rules still apply, but no new one does until that is fixed.")
            return
        if file:
            self.add(self.settings.deny, self.rules_in(path, file.permissions.deny))
            self.add(self.settings.ask, self.rules_in(path, file.permissions.ask))
        self.tell(f"{path} has changed. New deny and ask rules apply now, and all else at the next start.")

    def rules_in(self, path: Path, texts: list[str]) -> list[Rule]:
        if path in files_above(self.root):
            return anchored(texts, path.parent.parent)
        base = path.parent if path == user_file() else None
        return [parse_rule(text, base) for text in texts]

    def add(self, rules: list[Rule], new: list[Rule]) -> None:
        for rule in new:
            if rules.count(rule) <= self.for_request.count(rule):  # a skill's copy will be taken out again
                rules.append(rule)

    def deny_for_request(self, rules: list[Rule]) -> None:
        self.settings.deny += rules
        self.for_request += rules

    def lift(self, rules: list[Rule]) -> None:
        for rule in rules:
            if rule in self.for_request:
                self.for_request.remove(rule)
                self.settings.deny.remove(rule)

    def end_request(self) -> None:
        self.lift(list(self.for_request))
