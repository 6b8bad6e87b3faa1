"""One server, as a file such as .mcp.json describes it."""

import hashlib
import re

from pydantic import BaseModel, Field

from minicoder.mcp.tools import clean

MAX_LABEL_CHARS = 40


class Server(BaseModel, frozen=True, defer_build=True, coerce_numbers_to_str=True):
    name: str
    type: str = "stdio"
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    start_seconds: float = Field(default=30, gt=0, alias="startSeconds")
    call_seconds: float = Field(default=600, gt=0, alias="callSeconds")

    @property
    def label(self) -> str:
        """The middle of mcp__server__tool. It has no `__`, or one server's rules would cover another."""
        label = re.sub(r"_+", "_", clean(self.name)).strip("_")
        if 0 < len(label) <= MAX_LABEL_CHARS:
            return label
        return hashed(label, self.name, MAX_LABEL_CHARS)


def hashed(name: str, original: str, limit: int) -> str:
    """At most `limit` characters, which end differently for each original."""
    digest = hashlib.sha256(original.encode(errors="replace")).hexdigest()
    ending = f"-{digest[:8]}"
    return name[: limit - len(ending)] + ending
