"""Let the user pick an earlier conversation. Of a transcript, however long, only the ends are read."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic_core import from_json

from minicoder.full.app.reports import said
from minicoder.full.rewind.checkpoints import read_points
from minicoder.messages import Message
from minicoder.question import Ask, Question

MAX_LISTED = 20  # where there is no searching
MAX_TITLE_CHARS = 54
MAX_LINE_CHARS = 2_000
HEAD_BYTES = 256_000
TAIL_BYTES = 32_000
UNITS = {"d": 86_400, "h": 3_600, "min": 60}


async def pick_conversation(paths: Sequence[Path], ask: Ask) -> str:
    """Its id or the start of that, or nothing if the user picks none."""
    ids, texts = await asyncio.to_thread(catalogue, paths)
    latest = tuple(ids)[:MAX_LISTED]
    answer = await ask(Question("Resume which conversation?", "", latest, searchable=texts))
    return ids[answer.chosen[0]] if answer.chosen else answer.text.strip()


def catalogue(paths: Sequence[Path]) -> tuple[dict[str, str], dict[str, str]]:
    """Each conversation's id, and its text to search, both by its label."""
    ids: dict[str, str] = {}
    texts = {}
    for path in paths:
        try:
            when = age(time.time() - path.stat().st_mtime)
            prompts = [one_line(prompt) for prompt in prompts_of(path)]
            answer = one_line(last_answer(path))
        except OSError:  # it has just been deleted, or is not ours to read
            continue
        title = prompts[0] if prompts else "(no prompt)"
        if len(title) > MAX_TITLE_CHARS:
            title = title[: MAX_TITLE_CHARS - 3] + "..."
        label = f"{when:>6}  {title}  ({path.stem[:8]})"
        if label in ids:
            label = f"{when:>6}  {title}  ({path.stem})"
        ids[label] = path.stem
        lines = [f"> {prompt}" for prompt in prompts]
        texts[label] = "\n".join([*lines, answer]).strip()
    return ids, texts


def age(seconds: float) -> str:
    for unit, length in UNITS.items():
        if seconds >= length:
            return f"{seconds // length:.0f} {unit}"
    return "now"


def one_line(words: str) -> str:
    return " ".join(words[:MAX_LINE_CHARS].split())


def prompts_of(path: Path) -> list[str]:
    """As they were typed. Where no checkpoints were kept, the transcript must tell."""
    prompts = []
    with suppress(ValueError):  # from a newer Minicoder: resuming it will say so
        for point in read_points(path.with_suffix(".rewind")):
            prompts += [point.prompt, *point.steering]
    if prompts:
        return prompts
    with path.open("rb") as file:
        return words_of("user", file.read(HEAD_BYTES).splitlines())


def last_answer(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - TAIL_BYTES, 0))
        answers = words_of("assistant", file.read().splitlines())
    return answers[-1] if answers else ""


def words_of(role: str, lines: Iterable[bytes]) -> list[str]:
    words: list[str] = []
    for line in lines:
        with suppress(ValueError, KeyError, TypeError):  # a line that we cut in two, or a damaged one
            record = from_json(line)
            messages: list[Message] = []
            if record["type"] == "add":
                messages = [record]
            elif record["type"] == "rewrite":
                messages = record["messages"]
                words = []
            words += [said(message) for message in messages if message["role"] == role]
    return [each for each in words if each.strip()]
