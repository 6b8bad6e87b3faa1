"""Tool calls out of Chat Completions fragments, however loosely a server numbers and names them."""

import json
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from minicoder.events import CallReady
from minicoder.full.providers.openai_common import as_call, tool_use
from minicoder.messages import Block, Json
from minicoder.model import ModelError

STRUCTURE = re.compile(r'\\.?|["{}]', re.DOTALL)  # an escape, a quote or a brace


@dataclass
class Draft:
    """One call. No fragment says that it is the last, so this watches for the closing brace."""

    id: str = ""
    name: str = ""
    extra: Json | None = None
    pieces: list[str] = field(default_factory=list)
    depth: int = 0
    in_string: bool = False
    escape: str = ""  # a backslash at the very end of the last piece
    closed: bool = False

    def extend(self, piece: str) -> None:
        self.pieces.append(piece)
        marks = STRUCTURE.findall(self.escape + piece)
        self.escape = ""
        for mark in marks:
            if mark == "\\":
                self.escape = mark
            elif mark == '"':
                self.in_string = not self.in_string
            elif mark in ("{", "}") and not self.in_string:
                self.depth += 1 if mark == "{" else -1
                self.closed = self.depth == 0

    def arguments(self) -> str:
        return "".join(self.pieces)

    def may_be_placeholder(self) -> bool:
        """Some servers send empty arguments first, and the real ones after them."""
        return self.arguments().strip() == "{}"

    def is_whole(self) -> bool:
        return self.closed and bool(self.name) and not self.may_be_placeholder()

    def is_followed_by(self, id: str, name: str, piece: str) -> bool:
        """Does this fragment begin another call, although it has the same index?"""
        if id and self.id and id != self.id:
            return bool(name) or self.closed
        if not name or not self.name:
            return False
        if name != self.name:
            return True
        only_repeats_its_heading = bool(id) and not piece.strip()
        return self.closed and not only_repeats_its_heading


class Calls:
    def __init__(self, taken: set[str]) -> None:
        self.taken = taken
        self.blocks: list[Block] = []  # announced
        self.drafts: list[Draft] = []
        self.waiting: deque[Draft] = deque()
        self.latest: dict[int | str | None, Draft] = {}  # by index, by id, and (None) of all

    def add(self, fragment: Json) -> None:
        index = fragment.get("index")
        id = fragment.get("id") or ""
        function = fragment.get("function") or {}
        name = function.get("name") or ""
        piece = function.get("arguments") or ""
        if not isinstance(piece, str):
            piece = json.dumps(piece)
        draft = self.latest.get(index)
        if index is None and id in self.latest:
            draft = self.latest[id]
        if draft is None or draft.is_followed_by(id, name, piece):
            draft = Draft()
            self.drafts.append(draft)
            self.waiting.append(draft)
        elif draft.closed and piece.strip():
            if not draft.may_be_placeholder():
                raise ModelError("The server went on with a call's arguments after their end.")
            draft.pieces = []  # that was a placeholder
            draft.closed = False
        draft.id = draft.id or id
        draft.name = draft.name or name
        draft.extra = fragment.get("extra_content") or draft.extra
        draft.extend(piece)
        self.latest[None] = draft
        self.latest[index] = draft
        if id:
            self.latest[id] = draft

    def ready(self, *, ended: bool = False) -> Iterator[CallReady]:
        """The calls that have become whole, in order. Once the reply has ended, all that are left."""
        while self.waiting and (ended or self.waiting[0].is_whole()):
            draft = self.waiting.popleft()
            self.blocks.append(tool_use(draft.id, draft.name, draft.arguments(), self.taken))
            yield CallReady(as_call(self.blocks[-1]))

    def extras(self) -> Json:
        """Gemini's thought signatures, by call id."""
        pairs = zip(self.blocks, self.drafts, strict=True)
        return {block["id"]: draft.extra for block, draft in pairs if draft.extra}
