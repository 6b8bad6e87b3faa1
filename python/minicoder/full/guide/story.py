"""The conversation as one plain account. Shown its own calls, a small model mostly makes them again."""

import json
import os
import re
from pathlib import Path

from minicoder.full.guide.job import Step, is_prompt, steps_in
from minicoder.messages import Block, Message, text_of


def fenced(text: str) -> str:
    longest = max(re.findall(r"`+", text), key=len, default="")
    fence = "`" * max(3, len(longest) + 1)
    body = text.removesuffix("\n")
    return f"{fence}\n{body}\n{fence}"


def story_of(messages: list[Message], root: Path) -> list[str]:
    """Its paragraphs. They only grow at the end, so the server can reuse its work on the rest."""
    paragraphs = []
    for before, message in zip([None, *messages], messages, strict=False):
        content = message["content"]
        if message["role"] == "assistant":
            if text_of(content):
                paragraphs.append(told_of_words(text_of(content)))
            continue
        paragraphs += [told(step, root) for step in steps_in(message, before, root)]
        for block in content:
            if is_prompt(block):
                paragraphs.append(f"The user says: {block['text']}")
            elif block["type"] == "text":
                paragraphs.append(block["text"])
    return paragraphs


def images_in(messages: list[Message]) -> list[Block]:
    images = []
    for message in messages:
        for block in message["content"]:
            parts = block["content"] if block["type"] == "tool_result" else [block]
            images += [part for part in parts if part["type"] == "image"]
    return images


def told(step: Step, root: Path) -> str:
    if step.name == "Bash":
        command = str(step.arguments.get("command"))
        return f"You ran this:\n{fenced(command)}\nOutput:\n{fenced(step.result)}"
    if step.failed:
        problem = step.result.replace(f"{root}{os.sep}", "")  # it would copy the long path, and wrongly
        return f"{step.name} {step.path} failed:\n{fenced(problem)}"
    if step.name == "Read":
        return told_of_read(step)
    if step.name == "Write":
        return f"{told_of_write(step.path, step.arguments['content'])}\n{step.remarks}".strip()
    if step.name == "Edit":
        part = fenced(step.arguments["new_string"])
        return f"You changed a part of {step.path}. It is now:\n{part}\n{step.remarks}".strip()
    if step.name == "Grep":
        return f"Lines that match {step.arguments['pattern']}:\n{fenced(step.result)}"
    arguments = json.dumps(step.arguments, ensure_ascii=False)
    return f"You used {step.name} with {arguments}, and got:\n{fenced(step.result)}"


def told_of_read(step: Step) -> str:
    """A long file keeps its line numbers, since the model will choose lines by them."""
    page = step.page
    if page and page.is_short:
        return f"File {step.path}:\n{fenced(page.text)}\n{step.remarks}".strip()
    return f"File {step.path}:\n{fenced(step.result)}"


def told_of_write(path: str, content: str) -> str:
    return f"You saved {path}. It is now:\n{fenced(content)}"


def told_of_words(words: str) -> str:
    return f"You said: {words.strip()}"
