"""Words for the user that belong to no run."""

from collections.abc import Callable
from dataclasses import dataclass, field

from minicoder.events import Event, Notice
from minicoder.full.common.unused import Unused
from minicoder.tool import Call

Show = Callable[[Event, Call | None], None]  # an event, and the call that started its sub-agent, if any


@dataclass(frozen=True)
class Notices:
    show: Show
    warned: set[str] = field(default_factory=set)
    unused: list[Unused] = field(default_factory=list)

    def tell(self, words: str) -> None:
        self.show(Notice(words), None)

    def warn(self, words: str) -> None:
        """Once only: every sub-agent reads the same files, and would find the same faults."""
        if words not in self.warned:
            self.warned.add(words)
            self.tell(words)

    def report(self, unused: Unused) -> None:
        """Keep it for /status."""
        self.unused.append(unused)
        if unused.urgent:
            self.warn(str(unused))

    def about(self, subject: str) -> Callable[[str], None]:
        """A `warn` whose words /status lists too."""

        def warn(words: str) -> None:
            self.unused.append(Unused(subject, words))
            self.warn(words)

        return warn
