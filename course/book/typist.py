"""Do what a page tells its reader to do, knowing only what the reader sees: captions and blocks."""

import re
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt

from course.book.outline import IMPORTS, Part, join, spacing, split

CAPTION = re.compile(r"\*\*\[?`(?P<file>[^`]+)`(?:\]\((?P<link>[^)]+)\))?\*\*, (?P<place>[^\n]+)[:.]")

NEW_FILE = "new file"
EMPTY_FILE = "new file: create it and leave it empty"
WHOLE_FILE = "replace the whole file with"
WHOLE_HEAD = "replace the docstring and the imports with"
DELETE_FILE = "delete this file"
EMPTY_OUT = "delete everything in it, and keep the empty file"
ANYWHERE = "change these lines"


class Lost(ValueError):
    """A reader could not follow this instruction, or could follow it in two ways."""


@dataclass(frozen=True)
class Instruction:
    file: str
    place: str
    lines: tuple[str, ...] = ()

    @property
    def is_diff(self) -> bool:
        return self.place.startswith("in ") or self.place == ANYWHERE


def instructions(markdown: str) -> list[Instruction]:
    tokens = MarkdownIt("commonmark").parse(markdown)
    shown = [token for token in tokens if token.type in ("inline", "fence")]
    found = []
    for number, token in enumerate(shown):
        caption = CAPTION.fullmatch(token.content)
        if token.type != "inline" or caption is None:
            continue
        lines: list[str] = []
        if token.content.endswith(":"):
            if number + 1 == len(shown) or shown[number + 1].type != "fence":
                raise Lost(f"No code follows the caption {token.content}")
            lines = shown[number + 1].content.split("\n")[:-1]
        found.append(Instruction(caption["file"], caption["place"], tuple(lines)))
    return found


def type_page(markdown: str, files: dict[str, str]) -> dict[str, str]:
    """The reader's files after this page."""
    files = dict(files)
    for instruction in instructions(markdown):
        try:
            source = follow(instruction, files.get(instruction.file))
        except Lost as error:
            raise Lost(f"{instruction.file}, {instruction.place}: {error}") from error
        if source is None:
            del files[instruction.file]
        else:
            files[instruction.file] = source
    return files


def follow(instruction: Instruction, source: str | None) -> str | None:
    """One file after one instruction. None stands for a file that does not exist."""
    place = instruction.place
    code = "".join(f"{line}\n" for line in instruction.lines)
    if place in (NEW_FILE, EMPTY_FILE):
        if source is not None:
            raise Lost("that file exists already")
        return code
    if source is None:
        raise Lost("there is no such file yet")
    if place == DELETE_FILE:
        return None
    if place in (WHOLE_FILE, EMPTY_OUT):
        return code
    try:
        if instruction.is_diff:
            return patch(source, place, instruction.lines)
        return join(rearrange(split(source), place, parts_of(code)))
    except SyntaxError as error:
        raise Lost(f"what has been typed so far is not Python ({error.msg})") from error


def parts_of(code: str) -> list[Part]:
    if code.startswith(" "):  # methods, which parse only inside a class
        return split(f"class Any:\n{code}")[1:]
    return split(code)


def locate(parts: list[Part], place: str) -> tuple[int, int]:
    """The slice of `parts` that a caption names."""
    symbols = re.findall("`([^`]+)`", place)
    if not symbols and "the imports" in place:
        symbols = [IMPORTS]
    found: list[int] = []
    for symbol in symbols:
        matches = [number for number, part in enumerate(parts) if part.is_in(symbol)]
        if not matches:
            raise Lost(f"there is no {symbol}")
        if sum(parts[number].name in (symbol, f"{symbol}.") for number in matches) > 1:
            raise Lost(f"{symbol} is there twice")
        found += matches
    if not found or found != list(range(found[0], found[-1] + 1)):
        raise Lost("that is not one place")
    return found[0], found[-1] + 1


def rearrange(parts: list[Part], place: str, new: list[Part]) -> list[Part]:
    if place == "add at the top":
        return splice(parts, 0, 0, new, above=0, below=1)
    if place == "add at the end":
        return splice(parts, len(parts), len(parts), new, above=1, below=0)
    start, end = locate(parts, place)
    gap_before = parts[start].gap
    gap_after = parts[end].gap if end < len(parts) else 0
    if place.startswith(("add after ", "add at the end of ")):
        return splice(parts, end, end, new, above=1, below=gap_after)
    if place.startswith("add directly below "):
        return splice(parts, end, end, new, above=0, below=gap_after)
    if place.startswith("add before "):
        return splice(parts, start, start, new, above=gap_before, below=1)
    if place.startswith("add directly above "):
        return splice(parts, start, start, new, above=gap_before, below=0)
    if place.startswith("replace "):
        return splice(parts, start, end, new, above=gap_before, below=gap_after)
    if place.startswith("delete "):
        return splice(parts, start, end, [], above=0, below=max(gap_before, gap_after))
    raise Lost("that is not an instruction")


def splice(parts: list[Part], start: int, end: int, new: list[Part], *, above: int, below: int) -> list[Part]:
    """Put `new` in place of a slice. `above` and `below` are its blank lines, where style leaves a choice."""
    result = parts[:start]
    for run, gap in ((new, above), (parts[end:], below)):
        if run:
            previous = result[-1] if result else None
            result += [replace(run[0], gap=spacing(previous, run[0], gap)), *run[1:]]
    return result


def patch(source: str, place: str, diff: tuple[str, ...]) -> str:
    lines = source.split("\n")[:-1]
    first, last = 0, len(lines)
    if place != ANYWHERE:
        parts = split(source)
        start, end = locate(parts, place)
        first, last = parts[start].start, parts[end - 1].start + len(parts[end - 1].lines)
    old = [line[1:] for line in diff if not line.startswith("+")]
    new = [line[1:] for line in diff if not line.startswith("-")]
    fits = [at for at in range(first, last - len(old) + 1) if lines[at : at + len(old)] == old]
    if len(fits) != 1:
        raise Lost(f"these lines fit in {len(fits)} places")
    lines[fits[0] : fits[0] + len(old)] = new
    return "".join(f"{line}\n" for line in lines)
