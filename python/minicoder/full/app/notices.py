"""Words for the user that belong to no run."""

from collections.abc import Callable
from dataclasses import dataclass, field

from minicoder.events import Event, Notice
from minicoder.tool import Call

Show = Callable[[Event, Call | None], None]  # an event, and the call that started its sub-agent, if any


@dataclass(frozen=True)
class Notices:
    show: Show
    warned: set[str] = field(default_factory=set)

    def tell(self, words: str) -> None:
        self.show(Notice(words), None)

    def warn(self, words: str) -> None:
        """Once only: every sub-agent reads the same files, and would find the same faults."""
        if words not in self.warned:
            self.warned.add(words)
            self.tell(words)
