"""The program that drives the agent over stream-json, and what it brings along."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from minicoder.messages import Json


@dataclass(frozen=True)
class Host:
    request: Callable[[Json], Awaitable[Json]]  # raises EOFError if no answer can come any more
    approves: bool = False  # it answers in the user's place when a call needs approval
    hooks: Json = field(default_factory=dict)  # as its `initialize` request gave them
    agents: Json = field(default_factory=dict)  # likewise
