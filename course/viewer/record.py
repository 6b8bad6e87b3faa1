"""A run as plain data. Every request repeats the one before, so each value is stored once, in a pool."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from course.demo import Outcome
from course.viewer.changes import compare
from course.viewer.conversations import conversations, fresh_starts, messages_of, predecessors
from course.viewer.owners import placed
from mock_model.backend import Json


@dataclass
class Pool:
    values: list[Any] = field(default_factory=list)
    places: dict[str, int] = field(default_factory=dict)

    def add(self, value: Any) -> int:
        place = self.places.setdefault(json.dumps(value, sort_keys=True), len(self.values))
        if place == len(self.values):
            self.values.append(value)
        return place

    def ranges(self, values: list[Any], earlier: list[list[int]]) -> list[list[int]]:
        """A list as runs of places, [from, to). A history that only grows stays one run.

        `earlier` is the same list in the request before. To see that a value is still as it was takes a
        fraction of the time that looking it up does.
        """
        old_places = [place for start, end in earlier for place in range(start, end)]
        runs: list[list[int]] = []
        for index, value in enumerate(values):
            if index < len(old_places) and self.values[old_places[index]] == value:
                place = old_places[index]
            else:
                place = self.add(value)
            if runs and runs[-1][1] == place:
                runs[-1][1] += 1
            else:
                runs.append([place, place + 1])
        return runs

    def pack(self, body: Json, earlier: Json) -> Json:
        """`earlier` is the request before, as it was packed."""
        packed: Json = {}
        for key, value in body.items():
            if not isinstance(value, list):
                packed[key] = self.add(value)
            elif isinstance(earlier.get(key), list):
                packed[key] = self.ranges(value, earlier[key])
            else:
                packed[key] = self.ranges(value, [])
        return packed


def record(outcome: Outcome) -> Json:
    exchanges, pool = outcome.exchanges, Pool()
    held_in = conversations(exchanges)
    zero = min((each.arrived for each in exchanges), default=0)

    def ms(time: float) -> float:
        return round((time - zero) * 1000, 1)

    requests: list[Json] = []
    for each, conversation, previous in zip(exchanges, held_in, predecessors(held_in), strict=True):
        before = [] if previous is None else messages_of(exchanges[previous])
        changes = asdict(compare(before, messages_of(each)))
        earlier = {} if previous is None else requests[previous]
        requests.append(
            {
                "lane": conversation.lane,
                "previous": previous,
                "request": pool.pack(each.request, earlier.get("request", {})),
                "raw": None if each.body == each.request else pool.pack(each.body, earlier.get("raw") or {}),
                "usage": each.usage,
                "stop": each.stop_reason,
                "error": each.error,
                "start": ms(each.arrived),
                "end": ms(each.ended or each.arrived),
                **{kind: found for kind, found in changes.items() if found},
            }
        )
    for request, each in zip(requests, exchanges, strict=True):  # last, so as not to break the runs
        request["reply"] = pool.add({"role": "assistant", "content": each.content})
    notes = placed(outcome.notes, exchanges, held_in)
    for note in notes:
        note.setdefault("end", note["start"])
        note["end"] = ms(note["end"])
        note["start"] = ms(note["start"])
    starts = fresh_starts(exchanges, held_in)
    return {"pool": pool.values, "requests": requests, "notes": notes, "freshStarts": starts}
