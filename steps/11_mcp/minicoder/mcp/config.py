"""Which servers a file such as .mcp.json lists. This module starts none, and knows nothing of trust."""

import hashlib
import json
import re
from collections import Counter
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

MAX_LABEL_CHARS = 40


class Server(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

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


def no_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f'"{repeated[0]}" appears twice in one object.')
    return dict(pairs)


def read_json(path: Path) -> dict[str, object]:
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=no_repeats)
    except (OSError, ValueError, RecursionError) as error:  # a JSON error gives its line and column
        raise ValueError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise ValueError(f"{path}: the file must hold one JSON object.")
    return content


def read_servers(path: Path) -> list[Server]:
    return parse_servers(read_json(path).get("mcpServers"), path)


def parse_servers(section: object, path: Path) -> list[Server]:
    if not isinstance(section, dict) or not all(isinstance(entry, dict) for entry in section.values()):
        raise ValueError(f'{path}: expected "mcpServers": {{"NAME": {{"command": …}}, …}}.')
    servers: dict[str, Server] = {}
    for name, entry in section.items():
        where = f"{path}: mcpServers.{name}"
        try:
            server = Server.model_validate({**entry, "name": name})
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(f"{where}.{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
        if not (server.command if server.type == "stdio" else server.url):
            raise ValueError(f'{where} needs a "command", or else "type": "http" and a "url".')
        if servers.setdefault(server.label, server) is not server:
            raise ValueError(f"{where} and {servers[server.label].name} would give tools the same names.")
    return list(servers.values())
