"""Gather servers from every place that can list them. The caller says whether the project is trusted."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from minicoder.full.common.encoding import decode
from minicoder.full.common.process import environment
from minicoder.full.mcp.entry import Server
from minicoder.messages import Json
from minicoder.tool import problems

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")  # ${NAME} or ${NAME:-default}


def configured(
    root: Path,
    user_file: Path | None,
    files: Sequence[Path],
    trusted: bool,
    warn: Callable[[str], None],
    refused: Sequence[str] = (),
) -> list[Server]:
    """For one name, `files` beat local entries, then the project's, then the user's. Raises ValueError."""
    local: Json = {}
    everywhere: list[Server] = []
    here: list[Server] = []
    if user_file and user_file.exists():
        user = read_json(user_file)
        projects = object_at(user, "projects")
        local = object_at(projects, str(root)) or object_at(projects, root.as_posix())
        everywhere = parse_servers(user.get("mcpServers", {}), user_file)
        here = parse_servers(local.get("mcpServers", {}), user_file)

    shared = root / ".mcp.json"
    project = []
    if shared.exists() and trusted:
        refused = [*refused, *local.get("disabledMcpjsonServers", ())]
        project = [server for server in servers_in(shared) if server.name not in refused]

    switched_off = local.get("disabledMcpServers", ())
    servers = [server for server in (*everywhere, *project, *here) if server.name not in switched_off]
    for file in files:
        servers += servers_in(file)
    by_label = {server.label: server for server in servers}  # the last one wins

    chosen = []
    for server in by_label.values():
        if server.disabled:
            continue
        # Only a file of the user's own can hand out a provider's key.
        variables = environment() if server in project else os.environ
        chosen.append(expanded(server, variables, warn))
    return chosen


def object_at(content: Json, key: str) -> Json:
    value = content.get(key)
    return value if isinstance(value, dict) else {}


def servers_in(path: Path) -> list[Server]:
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
            raise ValueError(f"{where}.{problems(error)}.") from None
        address = server.command if server.type == "stdio" else server.url
        if not address and server.type != "sdk":
            raise ValueError(f'{where} needs a "command", or else "type": "http" and a "url".')
        if server.label in servers:
            raise ValueError(f"{where} and {servers[server.label].name} would give tools the same names.")
        servers[server.label] = server
    return list(servers.values())


def read_json(path: Path) -> Json:
    try:
        content = json.loads(decode(path.read_bytes()), object_pairs_hook=no_repeats)
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise ValueError(f"{path}: the file must hold one JSON object.")
    return content


def no_repeats(pairs: list[tuple[str, object]]) -> Json:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f'"{key}" appears twice in one object.')
    return dict(pairs)


def expanded(server: Server, variables: Mapping[str, str], warn: Callable[[str], None]) -> Server:
    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if default is not None:
            return variables.get(name) or default
        if name in variables:
            return variables[name]
        if name in os.environ:
            warn(f"MCP server {server.name}: {name} is given only to servers in your own files.")
        else:
            warn(f"MCP server {server.name}: {name} is not set.")
        return match[0]

    return server.model_copy(
        update={
            "command": VARIABLE.sub(value, server.command),
            "url": VARIABLE.sub(value, server.url),
            "args": [VARIABLE.sub(value, each) for each in server.args],
            "env": {key: VARIABLE.sub(value, each) for key, each in server.env.items()},
            "headers": {key: VARIABLE.sub(value, each) for key, each in server.headers.items()},
        }
    )
