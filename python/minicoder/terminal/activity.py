"""The calls that are under way, as a tree of sub-agents and their calls."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from minicoder.tool import Call

QUIET_SECONDS = 120  # a background agent that was cancelled sends no last event


@dataclass
class Work:
    title: str
    detached: bool = False  # known only through its sub-agent's events, so no result will end it
    calls: int = 0
    children: dict[str, "Work"] = field(default_factory=dict)
    began: float = field(default_factory=time.monotonic)
    heard: float = field(default_factory=time.monotonic)

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Work"]]:
        for work in self.children.values():
            if not work.detached or work.children or time.monotonic() - work.heard < QUIET_SECONDS:
                yield depth, work
                yield from work.walk(depth + 1)


class Activity:
    def __init__(self) -> None:
        self.top = Work("")
        self.by_id: dict[str, Work] = {}

    def under(self, parent: Call | None) -> Work:
        if parent is None:
            return self.top
        if parent.id not in self.by_id:
            about = next((value for value in parent.input.values() if isinstance(value, str)), "")
            self.start(self.top, parent, f"{parent.name}({about})" if about else parent.name).detached = True
        self.by_id[parent.id].heard = time.monotonic()
        return self.by_id[parent.id]

    def start(self, owner: Work, call: Call, title: str) -> Work:
        owner.calls += 1
        work = owner.children[call.id] = Work(title)
        self.by_id.setdefault(call.id, work)
        return work

    def end(self, owner: Work, call_id: str) -> Work | None:
        if work := owner.children.pop(call_id, None):
            self.clear(work)
            if self.by_id.get(call_id) is work:
                del self.by_id[call_id]
        return work

    def clear(self, owner: Work) -> None:
        """Its calls were cancelled, and will never report."""
        for call_id in [key for key, work in owner.children.items() if not work.detached]:
            self.end(owner, call_id)
