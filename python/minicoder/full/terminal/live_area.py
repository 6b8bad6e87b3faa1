"""What the foot of the terminal holds. The keys change it, and the layout draws it."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.history import ThreadedHistory

from minicoder.full.terminal.completion import PrivateHistory, Suggestions
from minicoder.full.terminal.controls import Controls

if TYPE_CHECKING:  # these import rich and pydantic, which must wait until the prompt is on screen
    from minicoder.full.terminal.menu import Menu
    from minicoder.full.terminal.view import View

HINT_SECONDS = 2.0


class LiveArea:
    def __init__(self, controls: Controls, root: Path, history_file: Path) -> None:
        self.controls = controls
        self.root = root
        self.draft = Buffer(
            completer=Suggestions(root, controls.commands),
            history=ThreadedHistory(PrivateHistory(history_file)),
            complete_while_typing=True,
        )
        self.words = Buffer()  # an answer has its own buffer, so the half-typed prompt survives it
        self.view: View | None = None  # the first frames have none: the user types while rich loads
        self.menu: Menu | None = None  # the question that has been put
        self.answering = False  # whether that question has the keyboard yet
        self.hint = ""
        self.hint_until = 0.0

    def flash(self, hint: str) -> None:
        self.hint = hint
        self.hint_until = time.monotonic() + HINT_SECONDS

    def put_back(self, *lines: str) -> None:
        """Return lines to the input, ahead of what is there."""
        if any(lines):
            kept = [line for line in (*lines, self.draft.text) if line]
            self.draft.document = Document("\n".join(kept))

    def is_moving(self) -> bool:
        """Whether it changes by itself, as a spinner does, or a hint that will go."""
        if self.controls.running or self.hint:
            return True
        return self.view is not None and bool(self.view.top.children)
