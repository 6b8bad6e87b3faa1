"""Which servers a file such as .mcp.json lists. This module starts none, and knows nothing of trust."""

import hashlib
import json
import re
from pathlib import Path

from pydantic import BaseModel, Field

from minicoder.full.common.encoding import decode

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
        return label if 0 < len(label) <= MAX_LABEL_CHARS else hashed(label, self.name, MAX_LABEL_CHARS)


def clean(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def hashed(name: str, original: str, limit: int) -> str:
    digest = hashlib.sha256(original.encode(errors="replace")).hexdigest()[:8]
    return f"{name[: limit - 9]}-{digest}"


def read_servers(path: Path) -> list[Server]:
    try:
        section = json.loads(decode(path.read_bytes()))["mcpServers"]
        servers = [Server.model_validate({**entry, "name": name}) for name, entry in section.items()]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f'{path} is not like {{"mcpServers": {{"NAME": {{"command": …}}}}}}: {error}'
        ) from None
    return [server for server in servers if not server.disabled]
