"""The calls that are under way, as a tree of sub-agents and their calls."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from minicoder.tool import Call


@dataclass
class Work:
    title: str
    detached: bool = False  # known only through its sub-agent's events, so no result will end it
    calls: int = 0
    finished: float = 0.0  # when its sub-agent did; the result comes after those of earlier calls
    children: dict[str, "Work"] = field(default_factory=dict)  # by the call's id
    began: float = field(default_factory=time.monotonic)

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Work"]]:
        for work in self.children.values():
            yield depth, work
            yield from work.walk(depth + 1)

    def find(self, call: Call) -> "Work":
        """The work that this call began. If the call has returned, its sub-agent is in the background."""
        if call.id in self.children:
            return self.children[call.id]
        for _, work in self.walk():
            if call.id in work.children:
                return work.children[call.id]
        self.children[call.id] = Work(title_of(call), detached=True)
        return self.children[call.id]

    def drop_calls(self) -> list["Work"]:
        """Remove and return the calls that were cancelled, and so will never report."""
        cancelled = [call_id for call_id, work in self.children.items() if not work.detached]
        return [self.children.pop(call_id) for call_id in cancelled]


def title_of(call: Call) -> str:
    for value in call.input.values():
        if isinstance(value, str):
            return f"{call.name}({value})"
    return f"{call.name}()"
