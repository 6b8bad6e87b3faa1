"""The prompt cache: which part of a prompt is read from it, written to it, or paid for in full.

It has no clock, so that the same requests always give the same figures: entries never expire.
"""

from dataclasses import dataclass, field
from itertools import accumulate

from mock_model.backend import Json
from mock_model.prompt import THINKING, Piece, compact, digest

LOOK_BACK = 20  # blocks that a breakpoint searches for an earlier entry, its own included
MAX_ENTRIES = 200_000


@dataclass
class Cache:
    entries: dict[str, None] = field(default_factory=dict)  # a set that remembers which is oldest

    def use(self, request: Json, run: list[Piece], minimum: int) -> Json:
        """Look the prompt up, store it, and give the input half of a reply's `usage`."""
        keys = prefix_keys(request, run)
        sizes = list(accumulate(piece.tokens for piece in run))
        # OpenAI caches every prefix without being asked. Claude does not, even behind a router.
        automatic = "origin" in request and not request["model"].startswith("anthropic/")
        marks = range(len(run)) if automatic else breakpoints(request, run)
        stored = [i for i in marks if sizes[i] >= minimum]
        searched = stored if automatic else within_reach(stored)
        read = max((sizes[i] for i in searched if keys[i] in self.entries), default=0)
        written = max((sizes[i] for i in stored), default=0) - read
        if len(self.entries) > MAX_ENTRIES:
            self.entries = dict.fromkeys(list(self.entries)[-MAX_ENTRIES // 2 :])
        self.entries.update(dict.fromkeys(keys[i] for i in stored))
        return {
            "input_tokens": max(sizes, default=0) - read - written,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
        }


def breakpoints(request: Json, run: list[Piece]) -> list[int]:
    marked = [i for i, piece in enumerate(run) if piece.marker]
    if request.get("cache_control"):
        marked += [i for i, piece in enumerate(run) if piece.block.get("type") not in THINKING][-1:]
    return marked


def within_reach(marks: list[int]) -> list[int]:
    places: list[int] = []
    for mark in marks:
        places += range(max(0, mark - LOOK_BACK + 1), mark + 1)
    return places


def prefix_keys(request: Json, run: list[Piece]) -> list[str]:
    """A key for the prompt up to each piece. Some settings are part of it, from the messages on."""
    effort = (request.get("output_config") or {}).get("effort")
    settings = digest(compact([request.get("tool_choice"), request.get("thinking"), effort]))
    key, keys = request["model"], []
    for piece in run:
        key = digest(key, piece.digest, settings if piece.path.startswith("messages") else "")
        keys.append(key)
    return keys
