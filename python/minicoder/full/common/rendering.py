"""What a terminal would have shown: no colour codes, and only the last state of each progress bar.

Only the latest rows can still change, and they have a greatest width, so no code costs more than a
fixed amount of work. Older rows pass to an Output, which cuts what is too long.
"""

import codecs
import re

from minicoder.full.common.process import Output

MAX_ROWS = 200  # how far up the cursor can go
MAX_COLUMNS = 10_000  # a longer line is kept whole, but its start can no longer be overwritten
MAX_JUMP_COLUMN = 500
MAX_CODE_CHARS = 4_000
COLOUR = re.compile(r"\x1b\[[0-9;:]*m")
CODE = re.compile(
    r"""(
        \x1b\[ [0-?]* [ -/]* [@-~]                          # move or erase
      | \x1b[\]P_] [^\x07\x1b\n]* (?:\x07|\x1b\\)           # a title, a link's address or a picture
      | \x1b [ -/]* [0-~]?                                  # any other
      | [\r\x07\x08\x0e\x0f]
    )""",
    re.VERBOSE,
)
UNFINISHED = re.compile(r"\x1b(\[[0-?]*[ -/]*|[\]P_][^\x07\x1b\n]*\x1b?|[ -/]*)\Z")
MOVE = re.compile(r"\x1b\[(\d{0,9})(?:;(\d{0,9}))?([A-Za-z])")


class Rendered(Output):
    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.undecoded = b""  # a chunk may end inside a character,
        self.unfinished = ""  # or inside a code
        self.final: list[str] = []  # passed on once for each chunk, since cutting moves the whole tail
        self.rows = [""]
        self.row = 0
        self.column = 0
        self.saved = (0, 0)

    def add(self, data: bytes) -> None:
        data = self.undecoded + data
        text, used = codecs.utf_8_decode(data, "replace")
        self.undecoded = data[used:]
        text = self.unfinished + text
        self.unfinished = ""
        start = UNFINISHED.search(text, max(len(text) - MAX_CODE_CHARS, 0))
        if start:
            self.unfinished = start[0]
            text = text[: start.start()]
        text = COLOUR.sub("", text).replace("\r\n", "\n")
        for piece in CODE.split(text):
            if CODE.match(piece):
                self.obey(piece)
            elif piece:
                self.write(piece)
        super().add("".join(self.final).encode())
        self.final.clear()

    def write(self, text: str) -> None:
        first, *lines = text.split("\n")
        self.overwrite(first)
        if len(lines) > MAX_ROWS and self.row == len(self.rows) - 1:  # a flood scrolls by in one step
            self.rows += lines[:-MAX_ROWS]
            self.row = len(self.rows) - 1
            lines = lines[-MAX_ROWS:]
        for line in lines:
            self.go_to(self.row + 1, 0)
            self.overwrite(line)
        self.scroll(min(len(self.rows) - MAX_ROWS, self.row))

    def overwrite(self, text: str) -> None:
        if not text:
            return
        old = self.rows[self.row]
        end = self.column + len(text)
        self.rows[self.row] = old[: self.column].ljust(self.column) + text + old[end:]
        self.column = end
        if end > MAX_COLUMNS:
            self.scroll(self.row)
            self.final.append(self.rows[0])
            self.rows[0] = ""
            self.column = 0

    def scroll(self, count: int) -> None:
        """The top rows become final."""
        if count > 0:
            self.final.append("\n".join(self.rows[:count]) + "\n")
            del self.rows[:count]
            self.row -= count
            self.saved = (self.saved[0] - count, self.saved[1])

    def go_to(self, row: int, column: int) -> None:
        self.row = max(row, 0)
        self.column = max(column, 0)
        while len(self.rows) <= self.row:
            self.rows.append("")

    def obey(self, code: str) -> None:
        if code == "\r":
            self.column = 0
        elif code == "\b":
            self.go_to(self.row, self.column - 1)
        elif code in ("\x1b7", "\x1b[s"):
            self.saved = (self.row, self.column)
        elif code in ("\x1b8", "\x1b[u"):
            self.go_to(*self.saved)
        elif code == "\x1bM":
            self.go_to(self.row - 1, self.column)
        else:
            found = MOVE.fullmatch(code)
            if found:
                self.move(found[3], int(found[1] or 0), int(found[2] or 0))

    def move(self, letter: str, first: int, second: int) -> None:
        steps = max(first, 1)
        below = min(self.row + steps, MAX_ROWS - 1)
        match letter:
            case "A":
                self.go_to(self.row - steps, self.column)
            case "B":
                self.go_to(below, self.column)
            case "C":
                self.column = max(self.column, min(self.column + steps, MAX_JUMP_COLUMN))
            case "D":
                self.go_to(self.row, self.column - steps)
            case "E":
                self.go_to(below, 0)
            case "F":
                self.go_to(self.row - steps, 0)
            case "G":
                self.column = min(steps - 1, MAX_JUMP_COLUMN)
            case "H" | "f":
                if steps == 1 and second <= 1:
                    self.new_screen()
                self.go_to(min(steps, MAX_ROWS) - 1, min(second - 1, MAX_JUMP_COLUMN))
            case "J" if first == 0:
                self.erase_in_row(0)
                del self.rows[self.row + 1 :]
            case "J" if first == 2:
                self.new_screen()
            case "K":
                self.erase_in_row(first)

    def erase_in_row(self, part: int) -> None:
        old = self.rows[self.row]
        if part == 0:
            self.rows[self.row] = old[: self.column]
        elif part == 1:
            self.rows[self.row] = old[self.column + 1 :].rjust(len(old))
        else:
            self.rows[self.row] = ""

    def new_screen(self) -> None:
        """What was on the old one stays, as in a terminal's history: `clear` must not hide an error."""
        while self.rows and not self.rows[-1]:
            self.rows.pop()
        self.scroll(len(self.rows))
        self.go_to(0, 0)

    def changing(self) -> bytes:
        """The rows that are not final yet."""
        rows = list(self.rows)
        while len(rows) > self.row + 1 and not rows[-1] and not rows[-2]:
            rows.pop()
        return "\n".join(rows).encode() + self.undecoded

    def tail(self, size: int) -> str:
        return (self.kept[-size:] + self.changing())[-size:].decode(errors="replace")

    def __str__(self) -> str:
        whole = Output(2 * self.half)
        whole.dropped = self.dropped
        whole.add(bytes(self.kept) + self.changing())
        return str(whole)
