"""Which of the listed servers the settings, and an administrator, let start."""

import os
from collections.abc import Callable
from fnmatch import fnmatchcase

from minicoder.full.config.locations import managed_folder
from minicoder.full.config.preferences import ServerPattern, preference_files
from minicoder.full.config.settings import Settings
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.sources import expanded, servers_in


def permitted(servers: list[Server], settings: Settings, warn: Callable[[str], None]) -> list[Server]:
    managed = managed_folder() / "managed-mcp.json"
    if managed.exists():
        if servers:
            warn(f"Only the MCP servers in {managed} may start.")
        servers = [expanded(each, os.environ, warn) for each in servers_in(managed) if not each.disabled]
    denied: list[ServerPattern] = []
    for file in preference_files(settings.files):
        denied += file.denied_mcp_servers
    allowed = allow_list(settings)
    kept = []
    for server in servers:
        if any(matches(pattern, server) for pattern in denied):
            warn(f"MCP server {server.name} was not started: deniedMcpServers lists it.")
        elif allowed is not None and not is_allowed(server, allowed):
            warn(f"MCP server {server.name} was not started: allowedMcpServers does not list it.")
        else:
            kept.append(server)
    return kept


def allow_list(settings: Settings) -> list[ServerPattern] | None:
    """None if there is no such list. An empty one allows nothing."""
    files = preference_files(settings.managed.values())
    if not any(file.allow_managed_mcp_servers_only for file in files):
        files = preference_files(settings.files)
    lists = [file.allowed_mcp_servers for file in files if file.allowed_mcp_servers is not None]
    if not lists:
        return None
    return [pattern for each in lists for pattern in each]


def is_allowed(server: Server, allowed: list[ServerPattern]) -> bool:
    """Anyone can give a server any name, so names count only if no command or URL is listed."""
    if server.type == "stdio":
        exact = [pattern for pattern in allowed if pattern.server_command]
    else:
        exact = [pattern for pattern in allowed if pattern.server_url]
    return any(matches(pattern, server) for pattern in exact or allowed)


def matches(pattern: ServerPattern, server: Server) -> bool:
    if pattern.server_command:
        return server.type == "stdio" and pattern.server_command == [server.command, *server.args]
    if pattern.server_url:
        return server.type != "stdio" and fnmatchcase(server.url.lower(), pattern.server_url.lower())
    return pattern.server_name == server.name
