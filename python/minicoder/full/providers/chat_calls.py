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

STRUCTURE = re.compile(r'\\.?|["{}]', re.DOTALL)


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
        marks, self.escape = STRUCTURE.findall(self.escape + piece), ""
        for mark in marks:
            if mark == "\\":
                self.escape = mark
            elif mark == '"':
                self.in_string = not self.in_string
            elif mark in ("{", "}") and not self.in_string:
                self.depth += 1 if mark == "{" else -1
                self.closed = self.depth == 0

    def is_followed_by(self, id: str, name: str, piece: str) -> bool:
        """Does this fragment begin another call, although it has the same index?"""
        if id and self.id and id != self.id:
            return bool(name) or self.closed
        if name and self.name and name != self.name:
            return True
        return self.closed and bool(name and self.name) and (not id or bool(piece.strip()))


class Calls:
    def __init__(self, taken: set[str]) -> None:
        self.taken = taken
        self.blocks: list[Block] = []  # announced
        self.drafts: list[Draft] = []
        self.waiting: deque[Draft] = deque()
        self.latest: dict[int | str | None, Draft] = {}  # by index, by id, and (None) of all

    def add(self, fragment: Json) -> None:
        function, index = fragment.get("function") or {}, fragment.get("index")
        id, name = fragment.get("id") or "", function.get("name") or ""
        piece = function.get("arguments") or ""
        piece = piece if isinstance(piece, str) else json.dumps(piece)
        draft = self.latest.get(id if index is None and id in self.latest else index)
        if draft is None or draft.is_followed_by(id, name, piece):
            draft = Draft()
            self.drafts.append(draft)
            self.waiting.append(draft)
        elif draft.closed and piece.strip():
            if "".join(draft.pieces).strip() != "{}":
                raise ModelError("The server went on with a call's arguments after their end.")
            draft.pieces, draft.closed = [], False  # that was a placeholder
        draft.id, draft.name = draft.id or id, draft.name or name
        draft.extra = fragment.get("extra_content") or draft.extra
        draft.extend(piece)
        self.latest |= dict.fromkeys((index, id or None, None), draft)

    def ready(self, ended: bool = False) -> Iterator[CallReady]:
        """The calls that have become whole, in order. Once the reply has ended, all that are left."""
        while self.waiting and (ended or (self.waiting[0].closed and self.waiting[0].name)):
            arguments = "".join(self.waiting[0].pieces)
            if arguments.strip() == "{}" and not ended:
                return  # the real arguments may yet follow
            draft = self.waiting.popleft()
            self.blocks.append(tool_use(draft.id, draft.name, arguments, self.taken))
            yield CallReady(as_call(self.blocks[-1]))

    def extras(self) -> Json:
        """Gemini's thought signatures, by call id."""
        pairs = zip(self.blocks, self.drafts, strict=True)
        return {block["id"]: draft.extra for block, draft in pairs if draft.extra}
