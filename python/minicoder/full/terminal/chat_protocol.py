"""All that the terminal knows about the agent behind it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # these import pydantic, which must wait until the prompt is on screen
    from minicoder.events import Event, Events
    from minicoder.question import Ask
    from minicoder.tool import Call


@dataclass(frozen=True)
class Status:
    model: str
    mode: str
    context_tokens: int
    window: int
    usd: float | None  # None: the model's price is unknown
    tasks: int = 0  # running in the background


class Chat(Protocol):
    def send(self, line: str) -> Events:
        """Run a prompt, a "/command" or a "!command". To interrupt, cancel the task that is reading."""

    def steer(self, line: str) -> None:
        """Words typed while it works. They join the next request."""

    def unsent(self) -> str:
        """Take back the steering that no request picked up."""

    def draft(self) -> str:
        """Words that a command has left for the user to edit and send."""

    def follow_up(self) -> Events | None:
        """A run that needs no prompt, if a background task has ended since the last request."""

    def commands(self) -> Mapping[str, str]:
        """Each name, without its slash, and one line of help."""

    def next_mode(self) -> None: ...

    def send_to_background(self) -> bool:
        """Let the running command go on as a background task. False if there is none."""

    def status(self) -> Status:
        """Called for every frame, so it must be cheap."""

    def printing(self) -> str:
        """The latest output of a command that is under way. Likewise."""


# Takes the events that arrive outside `send`: notices, and a sub-agent's under the call that started it.
Show = Callable[["Event", "Call | None"], None]
OpenChat = Callable[["Ask", Show], AbstractAsyncContextManager[Chat]]
