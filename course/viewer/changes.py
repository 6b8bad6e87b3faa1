"""What became of a conversation's messages between one request and the next."""

import json
from dataclasses import dataclass, field
from typing import Literal

from mock_model.backend import Json, as_blocks


@dataclass(frozen=True)
class Edit:
    index: int
    was: int  # its index in the request before
    how: Literal["cleared", "extended", "changed"]
    lost: list[int]  # which of the old blocks are gone


@dataclass
class Changes:
    added: list[int] = field(default_factory=list)
    edited: list[Edit] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)  # indexes in the request before


def plain_blocks(message: Json) -> list[Json]:
    """Many agents move a cache mark along with each request, which changes nothing that the model reads."""
    blocks = as_blocks(message["content"])
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


def identity(message: Json) -> str:
    """What a message keeps when its results are cleared, its thinking is dropped or it is added to."""
    for block in plain_blocks(message):
        if "thinking" not in block["type"]:
            return json.dumps([message["role"], block.get("id") or block.get("tool_use_id") or block])
    return json.dumps([message["role"]])


def edit_between(old: list[Json], new: list[Json], index: int, was: int) -> Edit:
    lost = [place for place, block in enumerate(old) if block not in new]
    if not lost:
        return Edit(index, was, "extended", lost)
    if len(json.dumps(new[: len(old)])) < len(json.dumps(old)):
        return Edit(index, was, "cleared", lost)
    return Edit(index, was, "changed", lost)


def compare(before: list[Json], now: list[Json]) -> Changes:
    shared = 0
    for earlier, later in zip(before, now, strict=False):
        if earlier != later:
            break
        shared += 1
    unmatched: dict[str, list[int]] = {}
    for was in range(shared, len(before)):
        unmatched.setdefault(identity(before[was]), []).append(was)
    changes = Changes()
    for index in range(shared, len(now)):
        candidates = unmatched.get(identity(now[index]))
        if not candidates:
            changes.added.append(index)
            continue
        was = candidates.pop(0)
        old, new = plain_blocks(before[was]), plain_blocks(now[index])
        if old != new:
            changes.edited.append(edit_between(old, new, index, was))
    changes.removed = sorted(was for left in unmatched.values() for was in left)
    return changes
