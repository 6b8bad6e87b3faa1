"""A run as plain data. Every request repeats the one before, so each value is stored once, in a pool."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from course.demo import Outcome
from mock_model.backend import Json, as_blocks
from mock_model.exchange import Exchange

SIDE_REQUEST = "Side request"  # one with no tools, such as for a summary


@dataclass
class Pool:
    values: list[Any] = field(default_factory=list)
    places: dict[str, int] = field(default_factory=dict)

    def add(self, value: Any) -> int:
        place = self.places.setdefault(json.dumps(value, sort_keys=True), len(self.values))
        if place == len(self.values):
            self.values.append(value)
        return place

    def ranges(self, values: list[Any]) -> list[list[int]]:
        """A list as runs of places, [from, to). A history that only grows stays one run."""
        runs: list[list[int]] = []
        for place in map(self.add, values):
            if runs and runs[-1][1] == place:
                runs[-1][1] += 1
            else:
                runs.append([place, place + 1])
        return runs

    def pack(self, body: Json) -> Json:
        return {key: self.ranges(v) if isinstance(v, list) else self.add(v) for key, v in body.items()}


def lanes(exchanges: list[Exchange]) -> Iterator[str]:
    """Who sent each request. The server is not told, so this goes by what the request holds."""
    has_tools = any(each.request.get("tools") for each in exchanges)
    briefs: dict[str, str] = {}  # a prompt that was handed to a tool, and a name for whoever got it
    by_system: dict[str, str] = {}  # for a sub-agent whose first message has been summarised away
    for each in exchanges:
        first = [b for message in each.request.get("messages", [])[:1] for b in as_blocks(message["content"])]
        briefed = [briefs[text] for block in first if (text := block.get("text", "").strip()) in briefs]
        system = json.dumps(each.request.get("system"))
        if each.request and has_tools and not each.request.get("tools"):
            yield SIDE_REQUEST
        elif briefed and by_system.get(system) != "Agent":
            by_system[system] = briefed[0]
            yield briefed[0]
        else:
            yield by_system.setdefault(system, "Agent")
        for block in each.content:
            if isinstance(block.get("input"), dict) and isinstance(text := block["input"].get("prompt"), str):
                briefs.setdefault(text.strip(), f"Sub-agent {len(briefs) + 1}")


def record(outcome: Outcome) -> Json:
    pool, zero = Pool(), min((each.arrived for each in outcome.exchanges), default=0)

    def ms(time: float) -> int:
        return max(0, round((time - zero) * 1000))

    requests: list[Json] = [
        {
            "lane": lane,
            "request": pool.pack(each.request),
            "raw": None if each.body == each.request else pool.pack(each.body),
            "usage": each.usage,
            "stop": each.stop_reason,
            "error": each.error,
            "start": ms(each.arrived),
            "end": ms(each.ended or each.arrived),
        }
        for each, lane in zip(outcome.exchanges, lanes(outcome.exchanges), strict=True)
    ]
    for request, each in zip(requests, outcome.exchanges, strict=True):  # last, so as not to break the runs
        request["reply"] = pool.add({"role": "assistant", "content": each.content})
    notes = [note | {key: ms(note[key]) for key in ("start", "end") if key in note} for note in outcome.notes]
    return {"pool": pool.values, "requests": requests, "notes": notes}
