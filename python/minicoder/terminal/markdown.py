"""Markdown, rendered as it streams. Each line is rendered once and is then final, so the cost is linear.

Only the unfinished line, or an unfinished table, is held back. It knows nothing about the screen.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from markdown_it import MarkdownIt
from rich import box
from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from minicoder.console import visible

HELD_ROWS = 4  # a line longer than this starts to leave for the scrollback before it ends
MAX_HELD_CHARS = 2000  # and beyond this it leaves even in the middle of a word or a **span**
MAX_TABLE_ROWS = 100  # a longer table is drawn in parts
FENCE = re.compile(r"( *)(`{3,}|~{3,}) *([^\s`]*)[^`]*")
START = re.compile(r"( {0,40})(?:(#{1,6}) +|([-*+]) +|(\d{1,9}[.)]) +|(>) ?)?")
RULE = re.compile(r" *([-*_])( *\1){2,} *")
DIVIDER = re.compile(r" *\|[ :|-]*-[ :|-]*")
STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}
PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")  # so List<T> stays as it is


def inline(source: str, style: str = "") -> Text:
    """A link shows its address in full and is never clickable, so its label cannot disguise it."""
    text, styles, address = Text(), [style], ""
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
        else:
            text.append(words, " ".join([*styles, "cyan" * (token.type == "code_inline")]).strip())
    return text


@lru_cache(maxsize=32)
def find_syntax(language: str) -> Syntax | None:
    lexer = Syntax("", language).lexer if language else None
    return lexer and Syntax("", lexer, theme="ansi_dark")  # the terminal's own colours suit any background


def closes(opening: re.Match[str], fence: re.Match[str]) -> bool:
    return fence[2].startswith(opening[2]) and not fence[3] and len(fence[1]) < len(opening[1]) + 4


def balanced(source: str) -> bool:
    return not (source.count("`") % 2 or source.count("**") % 2 or source.count("[") > source.count(")"))


class Stream:
    def __init__(self, console: Console, emit: Callable[[Text], None], style: str = "") -> None:
        self.console, self.emit, self.style = console, emit, style
        self.partial = ""
        self.begun: tuple[Text, Text] | None = None  # of a line that has partly left: margin and last row
        self.fence: re.Match[str] | None = None
        self.closer = ""  # what will end the long string or comment that the code is in
        self.table: list[str] = []

    def feed(self, delta: str) -> None:
        *lines, self.partial = (self.partial + delta).split("\n")
        for line in lines:
            self.take(self.shorten(line.removesuffix("\r")) if len(line) > MAX_HELD_CHARS else line)
        if len(self.partial) > MAX_HELD_CHARS or " " in delta:
            self.partial = self.shorten(self.partial)

    def close(self) -> None:
        if self.partial or self.begun:
            self.feed("\n")
        self.end_table()

    def tail(self) -> list[Text]:
        """What is held back, as it would look if it ended here."""
        if self.table or self.in_table(self.partial):
            return [Text(visible(row), "dim") for row in [*self.table, self.partial] if row]
        if self.fence:
            return list(Text(visible(self.partial)).wrap(self.console, self.console.width))
        return self.join(*self.wrap(self.partial)) if self.partial or self.begun else []

    def in_table(self, line: str) -> bool:
        return not self.fence and not self.begun and line.lstrip().startswith("|")

    def take(self, line: str) -> None:
        line = line.removesuffix("\r")
        if self.in_table(line):
            self.table.append(line)
            if len(self.table) > MAX_TABLE_ROWS:
                heading = self.table[:2] if DIVIDER.fullmatch(self.table[1]) else []
                self.table.pop()
                self.end_table()
                self.table = [*heading, line]
            return
        self.end_table()
        fence = None if self.begun else FENCE.fullmatch(line)
        if fence and not self.fence:
            self.fence, self.closer = fence, ""
            self.emit(Text(visible(line), "dim"))
        elif fence and self.fence and closes(self.fence, fence):
            self.fence = None
            self.emit(Text(line, "dim"))
        elif self.fence:
            self.emit(self.highlight(visible(line), self.fence[3]))  # unwrapped, so that it copies whole
        elif RULE.fullmatch(line) and not self.begun:
            self.emit(Text("─" * min(self.console.width, 40), "dim"))
        else:
            for row in self.join(*self.wrap(line)):
                self.emit(row)
        self.begun = None

    def shorten(self, line: str) -> str:
        """Let the front of a long line go, in whole rows, and return the rest."""
        start, width = 0, self.console.width
        while len(line) - start > min(HELD_ROWS * width, MAX_HELD_CHARS):
            piece = line[start : start + MAX_HELD_CHARS]
            words = piece[: piece.rfind(" ") + 1]
            may_wait = self.fence or self.in_table(piece) or not words or not balanced(words)
            if may_wait and len(line) - start <= MAX_HELD_CHARS:
                break
            self.end_table()
            if self.fence:
                words = piece[: len(piece) // width * width or None]
                self.emit(Text(visible(words)))
            else:
                words = words or piece
                first, margin, rows = self.wrap(words)
                for row in self.join(first, margin, rows[:-1]):
                    self.emit(row)
                rows[-1].rstrip()
                self.begun = margin, rows[-1] + " " * words.endswith(" ")
            start += len(words)
        return line[start:]

    def wrap(self, line: str) -> tuple[Text, Text, list[Text]]:
        """The margin of the first row, that of the others, and the rows."""
        if self.begun:
            first = margin = self.begun[0]
            text = self.begun[1] + inline(visible(line), self.style)
        else:
            start = START.match(line := line.expandtabs(4))
            assert start  # every part of the pattern is optional
            indent, heading, bullet, number, quote = start.groups("")
            mark = "│ " if quote else "• " if bullet else number and f"{number} "
            first = Text(indent[: self.console.width // 3] + mark, "dim")
            margin = first if quote else Text(" " * len(first))
            text = inline(visible(line[start.end() :]), "bold magenta" if heading else self.style)
        return first, margin, list(text.wrap(self.console, max(self.console.width - len(first), 2)))

    def join(self, first: Text, margin: Text, rows: list[Text]) -> list[Text]:
        return [Text.assemble(margin if index else first, row) for index, row in enumerate(rows)]

    def highlight(self, line: str, language: str) -> Text:
        """The lexer sees one line at a time, so the usual things that span lines are followed here."""
        syntax = find_syntax(language)
        if syntax is None:
            return Text(line)
        if closer := self.closer:
            self.closer = "" if closer in line else closer
            return Text(line, "dim" if closer == "*/" else "yellow")
        if line.count('"""') % 2:
            self.closer = '"""'
        elif line.lstrip().startswith("/*") and "*/" not in line:
            self.closer = "*/"
            return Text(line, "dim")
        text = syntax.highlight(line)
        text.remove_suffix("\n")
        return text

    def end_table(self) -> None:
        lines, self.table = self.table, []
        if not lines:
            return
        rows = [re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|")) for line in lines]
        fits = max(map(len, rows)) * 7 <= self.console.width  # squeezed further, rich would drop cells
        if len(lines) < 2 or not DIVIDER.fullmatch(lines[1]) or not fits:
            for line in lines:
                self.emit(Text(visible(line)))
            return
        cells = [[inline(visible(cell.strip().replace("\\|", "|"))) for cell in row] for row in rows]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index in range(max(map(len, rows))):
            table.add_column(cells[0][index] if index < len(cells[0]) else "", overflow="fold")
        for row in cells[2:]:
            table.add_row(*row)
        for segments in self.console.render_lines(table, pad=False):
            self.emit(Text.assemble(*((each.text, each.style or "") for each in segments)))
