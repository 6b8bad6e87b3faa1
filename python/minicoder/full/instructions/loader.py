"""The book's rule files, and also: those above the project, `@imports`, `.claude/rules` and a budget."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from minicoder.full.common.early_reads import Undo
from minicoder.full.common.frontmatter import parse_fields, read_text, split_header
from minicoder.full.instructions.globs import applies
from minicoder.instructions import Instructions, rule_files, user_folder

MAX_INSTRUCTION_TOKENS = 10_000
MAX_IMPORT_HOPS = 4
FOLDER_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")  # each is for all of its folder
CODE = re.compile(r"```.*?```|~~~.*?~~~|`[^`\n]*`", re.DOTALL)
IMPORT = re.compile(r"(?<!\S)@(\S*[^\s.,;:!?)])")  # a word that starts with @, less the punctuation after it

Rules = dict[Path, str]  # the text of each file, in the order in which the model gets them


class HardenedInstructions(Instructions):
    def __init__(
        self,
        root: Path,
        warn: Callable[[str], None],
        *,
        trusted: bool = False,  # may the project's files import from outside it?
        readable: Callable[[Path], bool] = lambda _: True,  # may the agent see this file at all?
        skipped: Callable[[Path], bool] = lambda _: False,  # such as another branch's rules
        budget: int = MAX_INSTRUCTION_TOKENS,
    ) -> None:
        super().__init__(root)
        self.warn = warn
        self.trusted = trusted
        self.readable = readable
        self.skipped = skipped
        self.budget = budget
        self.waiting: dict[Path, object] = {}  # rules for some paths only, with their globs
        self.due: list[Path] = []  # those whose path has come up, until they are given

    def at_start(self) -> str:
        home = user_folder()
        rules: Rules = {}
        for path in [*rule_files(home), *sorted(home.glob("rules/**/*.md"))]:
            rules |= self.load(path, fence=None)
        for folder in [*reversed(self.root.parents), self.root]:
            for path in rule_files(folder):
                rules |= self.load(path, fence=folder)
        for path in sorted(self.root.glob(".claude/rules/**/*.md")):
            rules |= self.load(path, fence=self.root)
        return self.fit(rules)

    def for_file(self, file: Path) -> str:
        """Its folders' rules, and also the rules whose `paths` name it."""
        if self.waiting and file.is_relative_to(self.root):
            inside = file.relative_to(self.root)
            self.due = [path for path in self.waiting if self.covers(path, inside)]
        return super().for_file(file)

    def begin_reply(self) -> Undo:
        """Rules that ride on a result which the model never gets must be given again."""
        loaded = set(self.loaded)
        waiting = dict(self.waiting)
        added = self.added

        def undo() -> None:
            self.loaded = set(loaded)
            self.waiting = dict(waiting)
            self.added = added

        return undo

    def in_folders(self, folders: list[Path]) -> str:
        """The rules that are due come last, and share the one budget."""
        rules: Rules = {}
        for folder in folders:
            if folder != self.root:  # its rules are in the system prompt
                for path in rule_files(folder):
                    rules |= self.load(path, fence=self.root)
        while self.due:
            rules |= self.stop_waiting(self.due.pop(0))
        return self.fit(rules)

    def covers(self, rule: Path, file: Path) -> bool:
        try:
            return applies(self.waiting[rule], file)
        except ValueError as error:  # a glob that makes no sense
            self.warn(f"{rule} applies to every file: {error}.")
            return True

    def stop_waiting(self, path: Path) -> Rules:
        del self.waiting[path]
        self.loaded.discard(real_path(path))  # only its header was used
        fence = self.root if path.is_relative_to(self.root) else None
        content = self.read_once(path, fence, hops=0)
        if content is None:
            return {}
        return self.with_imports(path, content, fence, hops=0)

    def load(self, path: Path, fence: Path | None) -> Rules:
        """A rule file and its imports, unless it has to wait for a file that it names."""
        if real_path(path) in self.loaded or self.skipped(path):
            return {}
        content = self.read_once(path, fence, hops=0)
        if content is None:
            return {}
        if path.name not in FOLDER_FILES:
            globs = self.globs_of(path, content)
            if globs:
                self.waiting[path] = globs
                return {}
        return self.with_imports(path, content, fence, hops=0)

    def with_imports(self, path: Path, content: str, fence: Path | None, hops: int) -> Rules:
        rules = {path: content.strip()}  # with its header: what looks like one may be the first rule
        for name in IMPORT.findall(CODE.sub("", content)):
            target = path.parent / os.path.expanduser(name)
            if os.path.isfile(target):
                imported = self.read_once(target, fence, hops + 1)
                if imported is not None:
                    rules |= self.with_imports(target, imported, fence, hops + 1)
        return rules

    def read_once(self, path: Path, fence: Path | None, hops: int) -> str | None:
        """A cloned project must not pull in `@~/.ssh/id_rsa`, so its files have to lie inside `fence`."""
        real = real_path(path)
        if real in self.loaded:
            return None
        self.loaded.add(real)
        try:
            if fence and not self.trusted and not real.is_relative_to(fence.resolve()):
                raise ValueError(f"{path}: it lies outside the project")
            if fence and not self.readable(real):
                raise ValueError(f"{path}: the agent may not read it")
            if hops > MAX_IMPORT_HOPS:
                raise ValueError(f"{path}: it is more than {MAX_IMPORT_HOPS} imports deep")
            return read_text(path)
        except ValueError as error:
            self.warn(f"Left out {error}.")
            return None

    def globs_of(self, path: Path, content: str) -> object:
        """The `paths` in a rule's header. A rule that may be for any file is for every file."""
        header, _ = split_header(content)
        if "paths" not in header:
            return None
        try:
            return parse_fields(header).get("paths")
        except ValueError as error:
            self.warn(f"{path} applies to every file: {error}.")
            return None

    def fit(self, rules: Rules) -> str:
        """Share the budget out, shortest first, so that one huge file cannot crowd out the rest."""
        fitted = dict(rules)
        room = self.budget * 4  # about four characters to a token
        shortest_first = sorted(rules, key=lambda path: len(rules[path]))
        for done, path in enumerate(shortest_first):
            body = rules[path]
            share = room // (len(rules) - done)
            if len(body) > share:
                self.warn(f"Cut {path} to {share} of its {len(body)} characters, to fit the budget.")
                fitted[path] = f"{body[:share]}\n[Cut here. Read the file for the rest.]"
            room -= min(len(body), share)
        return "\n\n".join(f"## From {path}\n{body}" for path, body in fitted.items() if body)


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # resolve() raises on a loop of links
