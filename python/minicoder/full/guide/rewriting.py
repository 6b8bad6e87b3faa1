"""Have the model write a file's text in a code block. Inside a string of JSON, it makes far more slips."""

import re
import textwrap

from minicoder.full.guide.interview import Interview
from minicoder.full.guide.job import Page
from minicoder.full.guide.schemas import STRING, between, object_of
from minicoder.full.guide.story import fenced

FIRST_BLOCK = re.compile(r"^```+[^`\n]*\n(.*?)^```+[ \t]*$", re.DOTALL | re.MULTILINE)
OUTERMOST_BLOCK = re.compile(r"^```+[^`\n]*\n(.*)^```+[ \t]*$", re.DOTALL | re.MULTILINE)
MARKDOWN = (".md", ".markdown", ".mdx")
IN_A_BLOCK = "in one code block, and nothing else."


async def new_file(interview: Interview, brief: str, path: str) -> str:
    return await text_for(interview, f"{brief}\nWrite the new file {path},", path, before="")


async def whole_file(interview: Interview, brief: str, path: str, page: Page) -> str:
    question = (
        f"{brief}\nMake the change that this needs in {path}, and keep its other lines as they are. "
        f"Give the whole of {path}"
    )
    return await text_for(interview, question, path, page.text)


async def part_of_file(interview: Interview, brief: str, path: str, page: Page) -> tuple[str, str]:
    """Some lines, as they are and as they should be."""
    number = between(page.first_line, page.last_line)
    question = f"{brief}\nWhich lines of {path} must change? Give the first and the last, as JSON."
    chosen = await interview.in_json(question, object_of(first_line=number, last_line=number))
    before = unique_lines(page, min(chosen.values()), max(chosen.values()))
    question = (
        f"{brief}\nHere is a part of {path}:\n{fenced(before)}\n"
        "Make the change that this needs, and keep the indentation. Give only that part,"
    )
    after = await text_for(interview, question, path, before)
    return before, fitted(before, after)


def unique_lines(page: Page, first: int, last: int) -> str:
    """Those lines, and as many around them as it takes for Edit to find them only once."""
    lines = page.lines
    start = first - page.first_line
    end = last - page.first_line + 1
    text = "".join(lines[start:end])
    while text != page.text and (not text.strip() or page.text.count(text) > 1):
        start = max(start - 1, 0)
        end += 1
        text = "".join(lines[start:end])
    return text


def fitted(before: str, after: str) -> str:
    """A model often gives a piece back flush left, and without the blank lines around it."""
    body = after.strip("\n")
    if not body:
        return ""
    if not indent_of(body):
        body = textwrap.indent(body, indent_of(before))
    leading = before.removesuffix(before.lstrip("\n"))
    trailing = before.removeprefix(before.rstrip("\n"))
    return leading + body + trailing


def indent_of(text: str) -> str:
    first_line = text.lstrip("\n").partition("\n")[0]
    return first_line.removesuffix(first_line.lstrip())


async def text_for(interview: Interview, question: str, path: str, before: str) -> str:
    expects_blocks = "```" in before or path.endswith(MARKDOWN)

    def plain_block(words: str) -> re.Match[str] | None:
        """The first block, if nothing suggests that its closing fence belongs to the file."""
        found = FIRST_BLOCK.search(words)
        if found and not expects_blocks and "```" not in found[1]:
            return found
        return None

    def has_moved_on(words: str) -> bool:
        """What follows the block is only talk, and it can go on for minutes."""
        found = plain_block(words)
        return bool(found and words[found.end() :].strip())

    words = await interview.in_words(f"{question} {IN_A_BLOCK}", has_moved_on)
    found = plain_block(words) or OUTERMOST_BLOCK.search(words)
    if found:
        return found[1]
    # With no block, there is no telling the file's text from talk about it.
    answer = await interview.in_json(f"{question} as JSON.", object_of(text=STRING))
    return str(answer["text"])
