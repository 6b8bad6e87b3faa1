"""Gather servers from every place that can list them. The caller says whether the project is trusted."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from minicoder.mcp.config import Server, parse_servers, read_json, read_servers
from minicoder.process import environment

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


def configured(
    root: Path, user_file: Path, files: Sequence[Path], trusted: bool, warn: Callable[[str], None]
) -> list[Server]:
    """For one name, `files` beat local entries, then the project's, then the user's. Raises ValueError."""
    user = read_json(user_file) if user_file.exists() else {}
    projects = user.get("projects")
    local = projects.get(str(root), projects.get(root.as_posix())) if isinstance(projects, dict) else None
    local = local if isinstance(local, dict) else {}
    project = []
    if (shared := root / ".mcp.json").exists():
        if trusted:
            project = [
                s for s in read_servers(shared) if s.name not in local.get("disabledMcpjsonServers", ())
            ]
        else:
            warn(f"The servers in {shared} were not started, because this project is not trusted.")
    scopes: list[tuple[list[Server], Mapping[str, str]]] = [
        (parse_servers(user.get("mcpServers", {}), user_file), os.environ),
        (project, environment()),  # only a file of the user's own can hand out a provider's key
        (parse_servers(local.get("mcpServers", {}), user_file), os.environ),
    ]
    off = local.get("disabledMcpServers", ())
    chosen = {s.label: (s, variables) for servers, variables in scopes for s in servers if s.name not in off}
    chosen |= {s.label: (s, os.environ) for file in files for s in read_servers(file)}
    return [expanded(server, variables, warn) for server, variables in chosen.values() if not server.disabled]


def expanded(server: Server, variables: Mapping[str, str], warn: Callable[[str], None]) -> Server:
    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if default is not None:
            return variables.get(name) or default
        if name not in variables:
            why = "is given only to servers in your own files" if name in os.environ else "is not set"
            warn(f"MCP server {server.name}: {name} {why}.")
        return variables.get(name, match[0])

    return server.model_copy(
        update={
            "command": VARIABLE.sub(value, server.command),
            "url": VARIABLE.sub(value, server.url),
            "args": [VARIABLE.sub(value, each) for each in server.args],
            "env": {key: VARIABLE.sub(value, each) for key, each in server.env.items()},
            "headers": {key: VARIABLE.sub(value, each) for key, each in server.headers.items()},
        }
    )
