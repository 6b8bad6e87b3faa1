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
        owners = [self, *(work for _, work in self.walk())]
        owner = next((each for each in owners if call.id in each.children), self)
        if call.id not in owner.children:
            about = next((value for value in call.input.values() if isinstance(value, str)), "")
            owner.children[call.id] = Work(f"{call.name}({about})", detached=True)
        return owner.children[call.id]

    def drop_calls(self) -> list["Work"]:
        """Remove and return the calls that were cancelled, and so will never report."""
        return [self.children.pop(key) for key, work in list(self.children.items()) if not work.detached]
