"""The editor's MCP servers, in the form that --mcp-config takes."""

from collections.abc import Sequence

from acp import schema

from minicoder.messages import Json

Server = schema.McpServerStdio | schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer


def config_of(servers: Sequence[Server]) -> Json:
    entries: Json = {}
    for server in servers:
        if server.name in entries:
            raise ValueError(f"The editor lists two MCP servers named {server.name}.")
        entries[server.name] = entry_for(server)
    return {"mcpServers": entries}


def entry_for(server: Server) -> Json:
    if isinstance(server, schema.McpServerStdio):
        variables = {each.name: each.value for each in server.env}
        return {"command": server.command, "args": server.args, "env": variables}
    if isinstance(server, schema.AcpMcpServer):
        raise ValueError(f"The editor's MCP server {server.name} must use stdio, http or sse.")
    headers = {each.name: each.value for each in server.headers}
    return {"type": server.type, "url": server.url, "headers": headers}
