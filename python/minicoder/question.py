"""How any part of the agent asks the user something, without knowing what screen they are at."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from minicoder import console
from minicoder.tool import Call


@dataclass(frozen=True)
class Question:
    title: str
    detail: str  # the exact command, diff or plan
    options: tuple[str, ...]
    multiple: bool = False
    prose: bool = False  # the detail is Markdown, to be read rather than checked
    diff: bool = False  # the detail is a change to a file
    options_only: bool = False  # the user's own words are no answer, and nor is a passing "ok"
    # For a screen that can search: each option, even those beyond `options`, and its text.
    searchable: Mapping[str, str] = field(default_factory=dict, hash=False)
    call: Call | None = field(default=None, compare=False)  # the one to approve, as it would run


@dataclass(frozen=True)
class Answer:
    """Empty if nobody answered."""

    chosen: tuple[str, ...] = ()
    text: str = ""  # words of their own, instead of an option
    may_store_trust: bool = True  # False if a program may have answered for them


Ask = Callable[[Question], Awaitable[Answer]]


async def nobody(question: Question) -> Answer:
    return Answer()


async def on_console(question: Question) -> Answer:
    """It takes an option's number, its words or its first letter, or else the user's own words."""
    menu = {str(number): option for number, option in enumerate(question.options, 1)}
    choices = "  ".join(f"[{number}] {option}" for number, option in menu.items())
    typed = read_line(f"{question.title}\n{question.detail}\n{choices}  or say what to do instead:")
    if typed in menu:
        return Answer((menu[typed],))
    named = []
    for option in question.options:
        if typed.lower() in (option.lower(), option[0].lower()):
            named.append(option)
    if len(named) == 1:
        return Answer((named[0],))
    return Answer(text=typed)


def read_line(prompt: str) -> str:
    """Ctrl+C cancels the run, as it does in `console.agreed`."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return console.ask(prompt)
    except KeyboardInterrupt:
        raise asyncio.CancelledError from None
    finally:
        signal.signal(signal.SIGINT, usual)


def one_at_a_time(ask: Ask) -> Ask:
    lock = asyncio.Lock()

    async def queued(question: Question) -> Answer:
        async with lock:
            return await ask(question)

    return queued
