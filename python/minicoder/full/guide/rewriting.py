"""Have the model write a file's text in a code block. Inside a string of JSON, it makes far more slips."""

import re

from minicoder.full.guide.interview import Interview
from minicoder.full.guide.job import Page
from minicoder.full.guide.schemas import STRING, between, object_of
from minicoder.full.guide.story import fenced, is_short, told_of_write
from minicoder.messages import Json

FIRST_BLOCK = re.compile(r"^ {0,3}```+[^`\n]*\n(.*?)^ {0,3}```+[ \t]*$", re.DOTALL | re.MULTILINE)
OUTERMOST_BLOCK = re.compile(r"^ {0,3}```+[^`\n]*\n(.*)^ {0,3}```+[ \t]*$", re.DOTALL | re.MULTILINE)
IN_A_BLOCK = "in one code block, and nothing else."


async def file_call(interview: Interview, path: str, page: Page | None, brief: str) -> tuple[str, Json] | None:
    """The tool and the arguments that make the change, or None if the model would change nothing."""
    if page and not is_short(page):
        return await edit_call(interview, path, page, brief)
    if page is None:
        before = ""
        question = f"{brief}\nWrite the new file {path}, {IN_A_BLOCK}"
    else:
        before = page.text
        question = (
            f"{brief}\nMake the change that this needs in {path}, and keep its other lines as they are. "
            f"Give the whole of {path} {IN_A_BLOCK}"
        )
    content = await text_for(interview, question, before)
    if page and content.strip() == before.strip():
        return None
    interview.story.append(told_of_write(path, content))  # the next file may have to fit this one
    return "Write", {"file_path": path, "content": content}


async def edit_call(interview: Interview, path: str, page: Page, brief: str) -> tuple[str, Json] | None:
    lines = page.lines
    number = between(page.first_line, page.first_line + len(lines) - 1)
    question = f"{brief}\nWhich lines of {path} must change? Give the first and the last, as JSON."
    chosen = await interview.in_json(question, object_of(first_line=number, last_line=number))
    start = min(chosen.values()) - page.first_line
    end = max(chosen.values()) - page.first_line + 1
    before = "".join(lines[start:end])
    while not before.strip() or page.text.count(before) > 1:  # Edit needs text that comes only once
        if before == page.text:
            return None
        start = max(start - 1, 0)
        end += 1
        before = "".join(lines[start:end])
    question = (
        f"{brief}\nHere is a part of {path}:\n{fenced(before)}\n"
        f"Make the change that this needs, and keep the indentation. Give only that part, {IN_A_BLOCK}"
    )
    after = await text_for(interview, question, before)
    if after == before:
        return None
    return "Edit", {"file_path": path, "old_string": before, "new_string": after}


async def text_for(interview: Interview, question: str, before: str) -> str:
    words = await interview.in_words(question)
    found = FIRST_BLOCK.search(words)
    if found and ("```" in before or words.count("```") > 2 and not before):
        found = OUTERMOST_BLOCK.search(words)
    if found:
        return found[1]
    # With no block, there is no telling the file's text from talk about it.
    question = question.replace(IN_A_BLOCK, "as JSON.")
    answer = await interview.in_json(question, object_of(text=STRING))
    return str(answer["text"])
