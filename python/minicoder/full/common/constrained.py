"""A request whose reply must be JSON of a given shape. The server sees to that, token by token."""

from dataclasses import dataclass, field

from minicoder.messages import Json
from minicoder.model import Request


@dataclass(frozen=True)
class Constrained(Request):
    schema: Json = field(kw_only=True)
