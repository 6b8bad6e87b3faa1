"""The rules that people leave for an agent: CLAUDE.md, AGENTS.md, their imports, and `.claude/rules`."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from minicoder.full.common.frontmatter import parse_fields, read_text, split_header
from minicoder.messages import reminder
from minicoder.tool import Call, Result, Tool

MAX_INSTRUCTION_TOKENS = 10_000
MAX_IMPORT_HOPS = 4
FOLDER_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")  # each is for all of its folder
CODE = re.compile(r"```.*?```|~~~.*?~~~|`[^`\n]*`", re.DOTALL)
IMPORT = re.compile(r"(?<!\S)@(\S*[^\s.,;:!?)])")


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def files_in(folder: Path) -> list[Path]:
    """AGENTS.md is the fallback: projects that keep both usually say the same thing twice."""
    names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    found = [folder / name for name in names if os.path.isfile(folder / name)]
    return found or [path for path in [folder / "AGENTS.md"] if os.path.isfile(path)]


def applies(globs: object, file: Path) -> bool:
    from pathspec import GitIgnoreSpec

    patterns = list(map(str, globs)) if isinstance(globs, list) else re.split(r",\s*(?![^{]*})", str(globs))
    for pattern in patterns:  # grows as `*.{ts,tsx}` is spelled out
        if (braces := re.search(r"{([^{}]*)}", pattern)) and len(patterns) < 1000:
            patterns += [pattern.replace(braces[0], choice, 1) for choice in braces[1].split(",")]
    return GitIgnoreSpec.from_lines(patterns).match_file(file)


@dataclass
class Instructions:
    root: Path
    warn: Callable[[str], None]
    trusted: bool = False  # may the project's files import from outside it?
    readable: Callable[[Path], bool] = lambda _: True  # may the agent see this file at all?
    skipped: Callable[[Path], bool] = lambda _: False  # such as another branch's rules
    budget: int = MAX_INSTRUCTION_TOKENS
    loaded: set[Path] = field(default_factory=set)
    waiting: dict[Path, object] = field(default_factory=dict)  # rules for some paths only, with their globs
    added: list[str] = field(default_factory=list)  # what was loaded after the start

    def at_start(self) -> str:
        """From the most general to the most particular, since later words weigh more."""
        home = user_folder()
        sources = [(path, None) for path in [*files_in(home), *sorted(home.glob("rules/**/*.md"))]]
        folders = [*reversed(self.root.parents), self.root]
        project = [(path, folder) for folder in folders for path in files_in(folder)]
        project += [(path, self.root) for path in sorted(self.root.glob(".claude/rules/**/*.md"))]
        return self.fit([part for path, fence in [*sources, *project] for part in self.load(path, fence)])

    def for_file(self, file: Path) -> str:
        """What has not been said yet about this file: its folders' rules, and rules that name it."""
        if not file.is_relative_to(self.root):
            return ""
        inside = file.relative_to(self.root)
        paths = [path for folder in reversed(inside.parents[:-1]) for path in files_in(self.root / folder)]
        parts = [part for path in paths for part in self.load(path, self.root)]
        for path, globs in list(self.waiting.items()):
            try:
                if not applies(globs, inside):
                    continue
            except ValueError as error:  # a glob that makes no sense
                self.warn(f"{path} applies to every file: {error}.")
            parts += self.stop_waiting(path)
        return self.fit(parts)

    def stop_waiting(self, path: Path) -> list[tuple[Path, str]]:
        del self.waiting[path]
        fence = self.root if path.is_relative_to(self.root) else None
        return list(self.load(path, fence, due=True))

    def load(
        self, path: Path, fence: Path | None, hops: int = 0, due: bool = False
    ) -> Iterator[tuple[Path, str]]:
        """A file, then its imports. A cloned project must not pull in `@~/.ssh/id_rsa`, hence the fence."""
        if (real := Path(os.path.realpath(path))) in self.loaded and not due:  # resolve() raises on a loop
            return
        if hops == 0 and self.skipped(path):
            return
        self.loaded.add(real)
        try:
            if fence and not self.trusted and not real.is_relative_to(fence.resolve()):
                raise ValueError(f"{path}: it lies outside the project")
            if fence and not self.readable(real):
                raise ValueError(f"{path}: the agent may not read it")
            if hops > MAX_IMPORT_HOPS:
                raise ValueError(f"{path}: it is more than {MAX_IMPORT_HOPS} imports deep")
            content = read_text(path)
        except ValueError as error:
            return self.warn(f"Left out {error}.")
        if hops == 0 and path.name not in FOLDER_FILES and not due:
            globs = self.globs_of(path, content)
            if globs:
                self.waiting[path] = globs
                return
        yield path, content.strip()  # with its header: what looks like one may be the first rule
        for name in IMPORT.findall(CODE.sub("", content)):
            if os.path.isfile(target := path.parent / os.path.expanduser(name)):
                yield from self.load(target, fence, hops + 1)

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

    def fit(self, parts: list[tuple[Path, str]]) -> str:
        """Share the budget out, shortest first, so that one huge file cannot crowd out the rest."""
        bodies, room = dict(parts), self.budget * 4  # about four characters to a token
        for done, (path, body) in enumerate(sorted(parts, key=lambda part: len(part[1]))):
            share = room // (len(parts) - done)
            if len(body) > share:
                self.warn(f"Cut {path} to {share} of its {len(body)} characters, to fit the budget.")
                bodies[path] = f"{body[:share]}\n[Cut here. Read the file for the rest.]"
            room -= min(len(body), share)
        return "\n\n".join(f"## From {path}\n{body}" for path, body in bodies.items() if body)


def with_folder_rules(tool: Tool, instructions: Instructions) -> Tool:
    """Rules that turn up later ride on a tool result, so the system prompt never has to change."""

    async def run(call: Call) -> Result:
        result, access = await tool.run(call), tool.access(call)
        if result.is_error or access.kind not in ("read", "write"):
            return result
        if not (rules := instructions.for_file(Path(os.path.normpath(access.target)))):
            return result
        instructions.added.append(rules)
        return replace(result, text=f"{result.text}\n{reminder(rules)['text']}")

    return replace(tool, run=run)
