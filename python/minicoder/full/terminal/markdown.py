"""Markdown, rendered as it streams. Each line is rendered once and is then final, so the cost is linear.

Only the unfinished line, or an unfinished table, is held back. It knows nothing about the screen.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from rich import box
from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from minicoder.console import visible

MAX_HELD_CHARS = 2000  # a longer line is broken at a space
MAX_TABLE_ROWS = 100  # the rows after these are shown as their source
MIN_COLUMN_WIDTH = 7  # squeezed further, rich would drop cells
FENCE = re.compile(
    r"(?P<indent> *)"
    r"(?P<marks>`{3,}|~{3,}) *"
    r"(?P<language>[^\s`]*)[^`]*"
)
HEADING_OR_ITEM = r"#{1,6}|[-*+]|\d{1,9}[.)]"
START = re.compile(
    r"( {0,40})"  # the indent
    rf"((?:{HEADING_OR_ITEM})(?= )|>|) *"  # the mark, which may be a quote's, or none
    r"(.*)"  # the words
)
MARKS = {"-": "• ", "*": "• ", "+": "• ", ">": "│ ", "": ""}
CODE_SPAN = r"(?P<ticks>`+).+?(?P=ticks)"
STARRED_WORD = (  # such as a*b, or src/**/*.py
    r"(?<![^\s(])"  # at the start of a word,
    r"[\w./-]*[\w/]"  # something comes before
    r"\*+"  # the stars,
    r"[\w./*-]*[\w/]"  # and something after them
)
STARS = re.compile(f"{CODE_SPAN}|{STARRED_WORD}", re.ASCII)
RULE = re.compile(r" *([-*_])( *\1){2,} *")  # three or more of one mark
DIVIDER = re.compile(r" *\|[ :|-]*-[ :|-]*")  # the row under a table's heading
BETWEEN_CELLS = re.compile(r"(?<!\\)\|")  # a bar with no backslash before it
STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}
PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")  # so List<T> stays as it is


def escape_stars(found: re.Match[str]) -> str:
    """Stars inside a word are no emphasis. A code span needs no escaping."""
    if found["ticks"]:
        return found[0]
    return found[0].replace("*", r"\*")


def inline(source: str, style: str = "") -> Text:
    """A link shows its address in full and is never clickable, so its label cannot disguise it."""
    text = Text()
    styles = [style]
    address = ""
    source = STARS.sub(escape_stars, source)
    for token in PARSER.parseInline(source)[0].children or []:
        words = visible(token.content)  # again, because an entity such as &#x202e; has now been decoded
        if token.markup == "__":  # in a coding agent's reply, that is __init__.py and not bold type
            text.append("__", " ".join(styles))
        elif token.nesting > 0:
            styles.append(STYLES[token.type.removesuffix("_open")])
            address = str(token.attrs.get("href", address))
        elif token.nesting < 0:
            styles.pop()
            if token.type == "link_close" and token.markup != "autolink":
                text.append(f" ({address})", "dim")
        elif token.type == "image":
            text.append(f"{words} ({token.attrs['src']})")
        elif token.type == "code_inline":
            text.append(words, " ".join([*styles, "cyan"]))
        else:
            text.append(words, " ".join(styles))
    return text


@lru_cache(maxsize=32)
def find_syntax(language: str) -> Syntax | None:
    if not language:
        return None
    lexer = Syntax("", language).lexer
    if lexer is None:
        return None
    return Syntax("", lexer, theme="ansi_dark")  # the terminal's own colours suit any background


def closes(opening: re.Match[str], fence: re.Match[str]) -> bool:
    if fence["language"] or len(fence["indent"]) >= len(opening["indent"]) + 4:
        return False
    return fence["marks"].startswith(opening["marks"])


def prose(line: str, style: str, console: Console) -> list[Text]:
    """The rows of a paragraph, heading, quote or list item, wrapped under its first word."""
    if RULE.fullmatch(line):
        return [Text("─" * min(console.width, 40), "dim")]
    start = START.match(visible(line).expandtabs(4))
    assert start  # every part of the pattern is optional
    indent, mark, words = start.groups()
    if mark.startswith("#") and len(indent) < 4:  # further in, it is a comment in code
        mark = ""
        style = "bold magenta"
    first = indent[: console.width // 3] + MARKS.get(mark, f"{mark} ")
    margin = first if mark == ">" else " " * len(first)
    rows = inline(words, style).wrap(console, max(console.width - len(first), 2))
    lines = []
    for index, row in enumerate(rows):
        prefix = first if index == 0 else margin
        lines.append(Text.assemble((prefix, "dim"), row))
    return lines


def cells(line: str) -> list[Text]:
    inside = line.strip().removeprefix("|").removesuffix("|")
    sources = [cell.strip().replace("\\|", "|") for cell in BETWEEN_CELLS.split(inside)]
    return [inline(visible(source)) for source in sources]


def table(lines: Sequence[str], console: Console) -> list[Text]:
    """As a table if it is one and it fits, or else as its source."""
    source = [Text(visible(line)) for line in lines]
    if len(lines) < 2 or not DIVIDER.fullmatch(lines[1]):
        return source
    rows = [cells(line) for line in lines]
    columns = max(len(row) for row in rows)
    if columns * MIN_COLUMN_WIDTH > console.width:
        return source
    heading, _, *body = rows
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index in range(columns):
        grid.add_column(heading[index] if index < len(heading) else "", overflow="fold")
    for row in body:
        grid.add_row(*row)
    drawn = []
    for segments in console.render_lines(grid, pad=False):
        pieces = [(segment.text, segment.style or "") for segment in segments]
        drawn.append(Text.assemble(*pieces))
    return drawn


class Stream:
    def __init__(self, console: Console, emit: Callable[[Sequence[Text]], None], style: str = "") -> None:
        self.console = console
        self.emit = emit
        self.style = style
        self.partial = ""
        self.table: list[str] = []
        self.fence: re.Match[str] | None = None  # the line that opened the code block that we are in
        self.in_docstring = False

    def feed(self, delta: str) -> None:
        *lines, partial = (self.partial + delta).split("\n")
        for line in lines:
            self.take(self.shorten(line.removesuffix("\r")))
        self.partial = self.shorten(partial)

    def close(self) -> None:
        if self.partial:
            self.feed("\n")
        self.end_table()

    def tail(self) -> list[Text]:
        """What is held back, as it would look if it ended here."""
        if self.table:
            return [Text(visible(row), "dim") for row in [*self.table, self.partial] if row]
        if self.fence:
            return list(Text(visible(self.partial)).wrap(self.console, self.console.width))
        return prose(self.partial, self.style, self.console) if self.partial else []

    def shorten(self, line: str) -> str:
        """Let the front of a very long line go, and return the rest."""
        start = 0
        while len(line) - start > MAX_HELD_CHARS:
            end = start + MAX_HELD_CHARS
            last_space = line.rfind(" ", start, end)
            if last_space != -1:
                end = last_space + 1
            self.take(line[start:end])
            start = end
        return line[start:]

    def take(self, line: str) -> None:
        if not self.fence and line.lstrip().startswith("|"):
            if len(self.table) == MAX_TABLE_ROWS:
                self.end_table()
            self.table.append(line)
            return
        self.end_table()
        fence = FENCE.fullmatch(line)
        if fence and (not self.fence or closes(self.fence, fence)):
            self.fence = None if self.fence else fence
            self.in_docstring = False
            self.emit([Text(visible(line), "dim")])
        elif self.fence:
            code = self.highlight(visible(line), self.fence["language"])
            self.emit([code])  # unwrapped, so that it copies whole
        else:
            self.emit(prose(line, self.style, self.console))

    def end_table(self) -> None:
        self.emit(table(self.table, self.console))
        self.table = []

    def highlight(self, line: str, language: str) -> Text:
        """The lexer sees one line at a time, so it would take the inside of a docstring for code."""
        syntax = find_syntax(language)
        if not syntax:
            return Text(line)
        text = Text(line, "yellow") if self.in_docstring else syntax.highlight(line)
        text.remove_suffix("\n")
        if line.count('"""') % 2:
            self.in_docstring = not self.in_docstring
        return text
