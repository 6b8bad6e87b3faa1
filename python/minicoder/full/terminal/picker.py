"""A question with too many options to number: typing searches them, and the one in hand is previewed."""

import unicodedata

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from minicoder.full.terminal.menu import Menu, exact
from minicoder.question import Answer, Question

LISTED_ROWS = 6
PREVIEW_LINES = 3
ROWS_FOR_A_LINE = 2
LEAD_CHARS = 20  # of a long line, this much is shown ahead of the word that was found


def folded(words: str) -> str:
    """Case makes no difference to a search, nor does the way that an accent is stored."""
    return unicodedata.normalize("NFC", words).casefold()


def cropped(line: str, width: int) -> str:
    if cell_len(line) <= width:
        return line
    return set_cell_size(line, width - 3) + "..."


class Picker(Menu):
    def __init__(self, question: Question, console: Console) -> None:
        super().__init__(question)
        self.console = console  # it knows the window's width
        self.folded = {label: folded(f"{label}\n{text}") for label, text in question.searchable.items()}
        self.words: list[str] = []
        self.found = list(self.folded)
        self.position = 0  # in `found`

    def search(self, typed: str) -> None:
        words = folded(typed).split()
        if words == self.words:
            return
        self.words = words
        self.found = [label for label, text in self.folded.items() if all(word in text for word in words)]
        self.position = 0

    def move(self, step: int, typed: str = "") -> None:
        self.search(typed)
        if self.found:
            self.position = (self.position + step) % len(self.found)

    def room(self) -> int:
        return max(self.console.width - 3, 4)

    def rows(self, typed: str) -> list[tuple[bool, str]]:
        self.search(typed)
        if not self.found:
            return [(False, "Nothing has all of those words.")]
        first = self.position - self.position % LISTED_ROWS
        rows = []
        for index, label in enumerate(self.found[first : first + LISTED_ROWS], first):
            rows.append((index == self.position, cropped(exact(label), self.room())))
        return rows

    def preview(self) -> list[str]:
        """The lines that the search found, or else the last ones."""
        if not self.found:
            return []
        lines = self.question.searchable[self.found[self.position]].splitlines()
        hits = [self.from_word_found(line) for line in lines]
        shown = [hit for hit in hits if hit][:PREVIEW_LINES] or lines[-PREVIEW_LINES:]
        room = self.room()
        rows = []
        for line in shown:
            wrapped = Text(exact(line[: (ROWS_FOR_A_LINE + 1) * room])).wrap(self.console, room)
            kept = [row.plain.rstrip() for row in wrapped[:ROWS_FOR_A_LINE]]
            if len(wrapped) > ROWS_FOR_A_LINE:
                kept[-1] = cropped(f"{kept[-1]}...", room)
            rows += kept
        return rows

    def from_word_found(self, line: str) -> str:
        """The line, cut so that a word of the search is in sight. Nothing, if it has none."""
        searched = folded(line)
        places = [searched.find(word) for word in self.words if word in searched]
        if not places:
            return ""
        if min(places) < self.room():
            return line
        return "..." + unicodedata.normalize("NFC", line)[max(min(places) - LEAD_CHARS, 0) :]

    def hint(self) -> str:
        place = f"{self.position + 1} of {len(self.found)}. " if self.found else ""
        return f"{place}Type to search; arrows, then Enter. Esc cancels."

    def answer(self, typed: str) -> None:
        self.search(typed)
        if self.found:
            self.settle(Answer((self.found[self.position],)))
