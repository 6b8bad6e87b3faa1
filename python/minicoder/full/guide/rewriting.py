"""Have the model write a file's text in a code block. Inside a string of JSON, it makes far more slips."""

import re
import textwrap

from minicoder.full.common.same_lines import same_at_start
from minicoder.full.guide.interview import Interview
from minicoder.full.guide.job import Page
from minicoder.full.guide.schemas import STRING, between, object_of
from minicoder.full.guide.story import fenced

OPENING_FENCE = re.compile(r"^```+[^`\n]*\n", re.MULTILINE)
ONE_BLOCK = re.compile(r"(```+)[^`\n]*\n(?P<text>.*?)^\1`*[ \t]*$", re.DOTALL | re.MULTILINE)
OUTERMOST_BLOCK = re.compile(r"^```+[^`\n]*\n(?P<text>.*)^```+[ \t]*$", re.DOTALL | re.MULTILINE)
IS_A_DIFF = re.compile(r"```+ *(diff|patch)\b|.*\n(--- .*\n\+\+\+ |@@ -\d)")
INDENT = re.compile(r"^[ \t]*(?=\S)", re.MULTILINE)
ELISION = re.compile(  # a comment that stands in for lines which the model did not copy
    r"^[ \t]*(#|//|/\*|<!--|\.\.\.).*"
    r"(rest of (the )?(code|file)|existing code|unchanged|remains? the same).*",
    re.IGNORECASE | re.MULTILINE,
)
PATCHES = (".diff", ".patch")
MARKDOWN = (".md", ".markdown", ".mdx")
IN_A_BLOCK = "in one code block, and nothing else."


async def new_file(interview: Interview, brief: str, path: str) -> str:
    return await text_for(interview, f"{brief}\nWrite the new file {path},", path, before="")


async def whole_file(interview: Interview, brief: str, path: str, page: Page) -> str:
    question = (
        f"{brief}\nMake the change, if any, that this needs in {path}, and keep its other lines as they are. "
        f"Give the whole of {path}"
    )
    text = await text_for(interview, question, path, page.text)
    if not text.strip() or is_abridged(page.text, text):
        return page.text
    if page.text and not page.text.endswith("\n") and not text.endswith("\n\n"):
        return text.removesuffix("\n")  # a code block always ends in one
    return text


async def part_of_file(interview: Interview, brief: str, path: str, page: Page) -> tuple[str, str]:
    """Some lines, as they are and as they should be."""
    number = between(page.first_line, page.last_line)
    question = f"{brief}\nWhich lines of {path} must change? Give the first and the last, as JSON."
    chosen = await interview.in_json(question, object_of(first_line=number, last_line=number))
    first, last = sorted(chosen.values())
    start, end = widened(page, first - page.first_line, last - page.first_line + 1)
    before = "".join(page.lines[start:end])
    question = (
        f"{brief}\nHere is a part of {path}:\n{fenced(before)}\n"
        "Make the change that this needs, and keep the indentation. Give only that part,"
    )
    after = await text_for(interview, question, path, before)
    if is_abridged(before, after):
        return before, before
    return before, fitted(before, after)


def is_abridged(before: str, after: str) -> bool:
    return any(found[0].strip() not in before for found in ELISION.finditer(after))


def changed_part(page: Page, text: str) -> tuple[str, str]:
    """The lines in which a page and its new text differ, as they are and as they should be."""
    old, new = page.lines, Page(text).lines
    same_above = same_at_start(old, new)
    same_below = same_at_start(reversed(old[same_above:]), reversed(new[same_above:]))
    start, end = widened(page, same_above, len(old) - same_below)
    added = len(new) - len(old)
    return "".join(old[start:end]), "".join(new[start : end + added])


def widened(page: Page, start: int, end: int) -> tuple[int, int]:
    """That slice of its lines, with as many around it as it takes for Edit to find it only once."""
    lines = page.lines
    while True:
        text = "".join(lines[start:end])
        is_unique = page.text.find(text) == page.text.rfind(text)
        if text == page.text or (text.strip() and is_unique):
            return start, end
        start = max(start - 1, 0)
        end = min(end + 1, len(lines))


def fitted(before: str, after: str) -> str:
    """A model often gives a piece back flush left, and without the blank lines around it."""
    body = after.strip("\n")
    if not body:
        return ""
    if not margin_of(body):
        body = textwrap.indent(body, margin_of(before))
    leading = before.removesuffix(before.lstrip("\n"))
    trailing = before.removeprefix(before.rstrip("\n"))
    return leading + body + trailing


def margin_of(text: str) -> str:
    """The indentation of its least indented line."""
    indents: list[str] = INDENT.findall(text)
    return min(indents, key=len, default="")


def first_block(words: str) -> re.Match[str] | None:
    """None until it is closed, by a fence as long as the one that opened it."""
    opening = OPENING_FENCE.search(words)
    return ONE_BLOCK.match(words, opening.start()) if opening else None


def is_unfenced(words: str, before: str) -> bool:
    """Has the reply no block around the text, only the text's own? Then some old lines stand outside."""
    found = OUTERMOST_BLOCK.search(words)
    if not found or "```" not in before:
        return False
    outside = set(words.splitlines()) - set(found[0].splitlines())
    return any(line.strip() and line in outside for line in before.splitlines())


def without_label(text: str, path: str, before: str) -> str:
    """A model likes to head a block with the file's name, as a comment that was not there."""
    first_line, _, rest = text.partition("\n")
    if first_line in (f"# {path}", f"// {path}") and first_line not in before:
        return rest
    return text


async def text_for(interview: Interview, question: str, path: str, before: str) -> str:
    expects_blocks = "```" in before or path.lower().endswith(MARKDOWN)

    def plain_block(words: str) -> re.Match[str] | None:
        """The first block, if nothing suggests that its closing fence belongs to the file."""
        found = first_block(words)
        if found and not expects_blocks and "```" not in found["text"]:
            return found
        return None

    def has_moved_on(words: str) -> bool:
        """What follows the block is only talk, and it can go on for minutes."""
        found = plain_block(words)
        return bool(found and words[found.end() :].strip())

    words = await interview.in_words(f"{question} {IN_A_BLOCK}", has_moved_on)
    if is_unfenced(words, before):
        if words.partition("\n")[0] == before.partition("\n")[0]:
            return words.rstrip("\n") + "\n"
        return before  # its first line may be talk
    found = plain_block(words) or OUTERMOST_BLOCK.search(words)
    if found and (path.endswith(PATCHES) or not IS_A_DIFF.match(found[0])):
        return without_label(found["text"], path, before)
    # It gave a diff, or no block at all, and then there is no telling the file's text from talk about it.
    answer = await interview.in_json(f"{question} as JSON.", object_of(text=STRING))
    return str(answer["text"])
