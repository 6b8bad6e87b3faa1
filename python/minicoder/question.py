"""How any part of the agent puts a question to the user, without knowing what screen they are at."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from minicoder import console


@dataclass(frozen=True)
class Question:
    title: str
    detail: str  # the exact command, diff or plan
    options: tuple[str, ...]
    multiple: bool = False
    prose: bool = False  # the detail is Markdown, to be read rather than checked


@dataclass(frozen=True)
class Answer:
    """Empty if nobody answered."""

    chosen: tuple[str, ...] = ()
    text: str = ""  # words of their own, instead of an option


Ask = Callable[[Question], Awaitable[Answer]]


async def nobody(question: Question) -> Answer:
    return Answer()


async def on_console(question: Question) -> Answer:
    menu = {str(number): option for number, option in enumerate(question.options, 1)}
    choices = "  ".join(f"[{number}] {option}" for number, option in menu.items())
    typed = console.ask(
        f"{question.title}\n{question.detail}\n{choices}  or say what to do instead:"
    )
    named = [
        option
        for option in question.options
        if typed.lower() in (option.lower(), option[0].lower())
    ]
    chosen = [menu[typed]] if typed in menu else named
    return Answer(tuple(chosen)) if len(chosen) == 1 else Answer(text=typed)


def one_at_a_time(ask: Ask) -> Ask:
    lock = asyncio.Lock()

    async def queued(question: Question) -> Answer:
        async with lock:
            return await ask(question)

    return queued
