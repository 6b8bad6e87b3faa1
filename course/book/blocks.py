"""What a page can call between `<!-- [[[cog` and `]]] -->`. CONTRIBUTING.md describes each function."""

import difflib
import os
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from html import unescape
from importlib import import_module
from pathlib import Path
from textwrap import dedent
from typing import Any

from course.book import drawing, runs
from course.book.excerpt import definition, select
from course.book.manuscript import Leg, Manuscript, last_step, leg_of
from course.book.snippets import Snippet
from course.chapters import PACKAGE, ROOT, Chapter, chapters
from course.diff import lines_added, sides
from course.exercises.sheet import read_sheet
from course.viewer import page as viewer

DOCS = ROOT / "docs"
ASSETS = DOCS / "assets"
TOUR = DOCS / "tour.md"
LANGUAGES = {".py": "python", ".md": "markdown", ".json": "json", ".toml": "toml"}


def page_of(chapter: Chapter) -> Path:
    return ROOT / chapter.page


def chapter_on(page: Path) -> Chapter | None:
    for each in chapters():
        if page_of(each) == page:
            return each
    return None


def to_type(page: Path) -> Leg | None:
    """What this page has its reader type, if it is a chapter or the tour."""
    chapter = chapter_on(page)
    if chapter:
        return leg_of(chapter)
    return last_step() if page == TOUR else None


def on_disk(path: Path) -> str:
    return path.read_text("utf-8") if path.is_file() else ""


def fenced(language: str, body: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def definitions(source: str, symbols: tuple[str, ...]) -> str:
    """With no symbols, the whole file."""
    return "\n\n\n".join(definition(source, symbol) for symbol in symbols) or source


def not_blank(source: str) -> int:
    return len([line for line in source.splitlines() if line.strip()])


def slug(words: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", words.lower()))[:60]


def same_words(old: str, new: str) -> bool:
    """Each version of Python lays out `--help` in its own way."""
    return set(re.findall(r"[\w-]+", old)) == set(re.findall(r"[\w-]+", new))


def previous() -> str:
    return str(sys.modules["cog"].previous).strip("\n")


def text(markdown: str) -> None:
    sys.modules["cog"].out(f"\n{markdown}\n\n")


@dataclass
class Blocks:
    page: Path
    fresh: bool = False  # record again even what still holds
    files: dict[Path, str] = field(default_factory=dict)  # the pictures and traces that the page needs

    @property
    def chapter(self) -> Chapter | None:
        return chapter_on(self.page)

    def locate(self, file: str) -> Path:
        own = [self.chapter.folder, self.chapter.folder / "minicoder"] if self.chapter else []
        for folder in [*own, ROOT, PACKAGE]:
            if (folder / file).is_file():
                return folder / file
        raise ValueError(f"There is no file {file}.")

    def link(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.page.parent)).as_posix()

    @cached_property
    def manuscript(self) -> Manuscript:
        leg = to_type(self.page)
        if leg is None:
            raise ValueError("Only a chapter's page and the tour have code to type.")
        return Manuscript(leg)

    def snippet(self, file: str, *symbols: str) -> None:
        text("\n\n".join(self.captioned(each) for each in self.manuscript.file(file).print(symbols)))

    def captioned(self, snippet: Snippet) -> str:
        instruction = snippet.instruction
        path, name = self.manuscript.folder / instruction.file, f"`{instruction.file}`"
        if on_disk(path):
            name = f"[{name}]({self.link(path)}#L{snippet.line})"
        if not instruction.lines:
            return f"**{name}**, {instruction.place}."
        block = fenced("diff" if instruction.is_diff else "python", "\n".join(instruction.lines))
        return f"**{name}**, {instruction.place}:\n\n{block}"

    def checkpoint(self, command: str, fails: bool = False, **part: str) -> None:
        printed = runs.run_typed(command, self.manuscript.typed(), fails=fails)
        self.session(command, [line.rstrip() for line in select(printed, **part)])

    def code(self, file: str, *symbols: str, **part: str) -> None:
        path = self.locate(file)
        whole = definitions(path.read_text("utf-8"), symbols)
        body = dedent("\n".join(select(whole, **part)))
        where = path.relative_to(ROOT).as_posix()
        if part:
            where += f", part of {', '.join(symbols) or 'it'}"
        text(f'<p class="source">{where}</p>\n\n{fenced(LANGUAGES.get(path.suffix, "text"), body)}')

    def diff(self, file: str, *symbols: str, chapter: int | str = "", context: int = 2, **part: str) -> None:
        if not chapter:
            chapter = self.chapter.number if self.chapter else "full"
        before, after = sides(str(chapter))
        name = file if file in after else f"minicoder/{file}"
        old = definitions(before.get(name, ""), symbols).splitlines()
        new = definitions(after[name], symbols).splitlines()
        changes = list(difflib.unified_diff(old, new, n=context, lineterm=""))[3:]
        body = "\n".join(" ..." if line.startswith("@@") else line.rstrip() for line in changes)
        body = "\n".join(select(body, **part))
        text(f'<p class="source">{name}, since the chapter before</p>\n\n{fenced("diff", body)}')

    def printed(self, command: str, fails: bool, part: dict[str, str]) -> list[str]:
        return [line.rstrip() for line in select(runs.run(command, fails).text, **part)]

    def output(self, command: str, fails: bool = False, **part: str) -> None:
        self.session(command, self.printed(command, fails, part))

    def session(self, command: str, lines: list[str]) -> None:
        """Two blocks, so that copying the command never copies its output, which a shell would run."""
        printed = "\n".join(lines)
        new = f"{fenced('sh', command)}\n\n{fenced('text', printed)}"
        holds = runs.alike(previous().split("\n"), new.split("\n"))
        if command.endswith(" --help"):
            holds = same_words(previous(), new)
        text(previous() if holds and not self.fresh else new)

    def usage(self, program: str) -> None:
        new = fenced("text", runs.run(f"{program} --help").text.strip())
        text(previous() if not self.fresh and same_words(previous(), new) else new)

    def trace(self, command: str, fails: bool = False) -> None:
        path = ASSETS / "traces" / f"{slug(command.removeprefix('python run.py'))}.html"
        old, new = on_disk(path), runs.run(command, fails).trace
        if new is None:
            raise ValueError(f"`{command}` is not a demo, so it leaves no trace.")
        holds = old and not self.fresh and runs.alike(runs.outline(viewer.run_in(old)), runs.outline(new))
        self.files[path] = viewer.page(viewer.run_in(old) if holds else new)
        own = f"`{command} --trace out.html`"
        text(f"[Step through this run]({self.link(path)}), or record your own with {own}.")

    def recorded(self, name: str) -> None:
        """A real model's run cannot be made again, so only the viewer around it is renewed."""
        path = ASSETS / "traces" / f"{name}.html"
        self.files[path] = viewer.page(viewer.run_in(path.read_text("utf-8")))
        text(f"[Step through this run]({self.link(path)}).")

    def picture(self, alt: str, svg: str) -> None:
        self.files[self.picture_path(alt)] = svg
        text(f"![{alt}]({self.link(self.picture_path(alt))})")

    def picture_path(self, alt: str) -> Path:
        return ASSETS / "pictures" / f"{slug(f'{self.page.stem} {alt}')}.svg"

    def sequence(self, alt: str, source: str) -> None:
        self.picture(alt, drawing.sequence(source))

    def boxes(self, alt: str, source: str) -> None:
        self.picture(alt, drawing.boxes(source))

    def screenshot(self, command: str, alt: str, fails: bool = False, **part: str) -> None:
        old = [unescape(line) for line in re.findall(">(.*)</text>", on_disk(self.picture_path(alt)))]
        new = [line.expandtabs(4) for line in [f"$ {command}", *self.printed(command, fails, part)]]
        self.picture(alt, drawing.terminal(old if not self.fresh and runs.alike(old, new) else new))

    def chapter_table(self) -> None:
        rows = [
            f"| {each.number} | [{each.title}]({self.link(page_of(each))}) | {each.summary} "
            f"| {lines_added(str(each.number))} |"
            for each in chapters()
        ]
        text("\n".join(["| | Chapter | What changes | Lines added |", "|--:|---|---|--:|", *rows]))

    def exercise(self) -> None:
        if self.chapter is None:
            raise ValueError("Only a chapter's page has an exercise.")
        main, stretch = read_sheet(self.chapter), read_sheet(self.chapter, "stretch")
        start, folder = main.command("exercise"), f"work/exercises/{self.chapter.folder.name}"
        parts = [
            f"**{main.task.title}.** {main.text()}",
            f"Make your copy, and then edit `{folder}/extend/extension.py`:",
            fenced("sh", start),
            "Check your work. This fails until you have written it:",
            fenced("sh", main.command("check")),
            f"`{main.command('hint')}` gives one more hint each time, up to three. "
            f"`{start} --demo` runs the demo on your copy.",
            f"**Stretch: {stretch.task.title}.** {stretch.task.brief.splitlines()[0]}",
            f"`{stretch.command('exercise')}` gives you that agent and a trace of the run, to diagnose. "
            f"[Exercises]({self.link(DOCS / 'exercises.md')}) describes the other commands.",
        ]
        text("\n\n".join(parts))

    def value(self, file: str, name: str) -> Any:
        path = self.locate(file)
        if path.is_relative_to(ROOT / "steps"):  # its package has the name of the full agent's
            scope: dict[str, Any] = {}
            exec(definition(path.read_text("utf-8"), name), scope)
            return scope[name]
        parts = path.relative_to(PACKAGE.parent if path.is_relative_to(PACKAGE) else ROOT).with_suffix("")
        return getattr(import_module(".".join(parts.parts)), name)

    def limits(self, *rows: tuple[str, str, str]) -> None:
        lines = ["| Limit | Value | Set by |", "|---|--:|---|"]
        for meaning, file, name in rows:
            value = self.value(file, name)
            shown = f"{value:,}" if isinstance(value, int | float) else f"`{value}`"
            lines.append(f"| {meaning} | {shown} | `{name}` in `{file}` |")
        text("\n".join(lines))

    def replaced(self, *parts: tuple[str, str, dict[str, str]]) -> None:
        """Each part is its name, what replaces it, and the last chapter's symbols by file."""
        sources = chapters()[-1].sources()
        rows = ["| The book's | Lines | Gives way to |", "|---|--:|---|"]
        total = 0
        for name, replacement, files in parts:
            lines = 0
            for file, symbols in files.items():
                for symbol in symbols.split():
                    lines += not_blank(definition(sources[f"minicoder/{file}"], symbol))
            rows.append(f"| {name} | {lines} | {replacement} |")
            total += lines
        whole = sum(not_blank(source) for source in sources.values())
        rows.append(
            f"\nThat is {total} of the book's {whole:,} lines, not counting `main.py`, which `app/` replaces."
        )
        text("\n".join(rows))

    def functions(self) -> dict[str, Any]:
        names = "snippet checkpoint code diff output usage trace recorded sequence boxes screenshot"
        names += " chapter_table exercise value limits replaced"
        return {name: getattr(self, name) for name in names.split()} | {
            "text": text,
            "lines_added": lambda number: lines_added(str(number)),
        }
