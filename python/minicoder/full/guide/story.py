"""The conversation as one plain account. Shown its own calls, a small model mostly makes them again."""

import json
import re

from minicoder.full.guide.job import Page, Step, beside_the_lines, is_prompt, page_in, steps_in
from minicoder.messages import Message, text_of

SHORT_FILE_CHARS = 2000


def is_short(page: Page) -> bool:
    """Short enough to be written out again whole, without a slip."""
    return page.is_whole and len(page.text) <= SHORT_FILE_CHARS


def fenced(text: str) -> str:
    longest = max(re.findall(r"`+", text), key=len, default="")
    fence = "`" * max(3, len(longest) + 1)
    body = text.removesuffix("\n")
    return f"{fence}\n{body}\n{fence}"


def story_of(messages: list[Message], root: str) -> list[str]:
    """Its paragraphs. They only grow at the end, so the server can reuse its work on the rest."""
    paragraphs = []
    for before, message in zip([None, *messages], messages, strict=False):
        content = message["content"]
        if message["role"] == "assistant":
            if text_of(content):
                paragraphs.append(f"You said: {text_of(content)}")
            continue
        paragraphs += [told(step, root) for step in steps_in(message, before)]
        for block in content:
            if is_prompt(block):
                paragraphs.append(f"The user says: {block['text']}")
            elif block["type"] == "text":
                paragraphs.append(block["text"])
    return paragraphs


def told(step: Step, root: str) -> str:
    if step.name == "Bash":
        return f"You ran this:\n{fenced(step.arguments.get('command', ''))}\nOutput:\n{fenced(step.result)}"
    if step.failed:
        problem = step.result.replace(root, "")  # it would copy the long path, and get it wrong
        return f"{step.name} {step.path} failed:\n{fenced(problem)}"
    if step.name == "Read":
        return told_of_read(step)
    if step.name == "Write":
        return told_of_write(step.path, step.arguments["content"])
    if step.name == "Edit":
        return f"You changed a part of {step.path}. It is now:\n{fenced(step.arguments['new_string'])}"
    if step.name == "Grep":
        return f"Lines that match {step.arguments['pattern']}:\n{fenced(step.result)}"
    arguments = json.dumps(step.arguments, ensure_ascii=False)
    return f"You used {step.name} with {arguments}, and got:\n{fenced(step.result)}"


def told_of_read(step: Step) -> str:
    page = page_in(step)
    if not page.text or not is_short(page):  # it will choose lines by their numbers
        return f"File {step.path}:\n{fenced(step.result)}"
    return f"File {step.path}:\n{fenced(page.text)}\n{beside_the_lines(step)}".strip()


def told_of_write(path: str, content: str) -> str:
    return f"You saved {path}. It is now:\n{fenced(content)}"
