"""A server's resources, which the model lists and reads through one more tool."""

import asyncio
import json
from dataclasses import replace

from minicoder.full.common.tool_lookup import find
from minicoder.full.mcp.connection import Connection
from minicoder.full.mcp.content import as_result
from minicoder.messages import Json
from minicoder.tool import Arguments, Result, Tool, define


class Resources(Arguments):
    """Read one of this server's resources. With no uri, list them."""

    uri: str = ""


async def catalogue(connection: Connection) -> list[Json]:
    fixed = await connection.offered_if_any("resources/list", "resources")
    templates = await connection.offered_if_any("resources/templates/list", "resourceTemplates")
    return fixed + templates


async def resource_tools(connection: Connection, others: list[Tool]) -> list[Tool]:
    """One tool, or none. It is named like the server's own, so that a rule for the server covers it."""
    if not await catalogue(connection):
        return []

    async def run(args: Resources) -> Result:
        if args.uri:
            reply = await connection.send("resources/read", {"uri": args.uri})
            content = reply["contents"]
        else:
            resources = await catalogue(connection)
            if not resources:
                return Result.error(f"{connection.server.name} no longer lists any resources.")
            content = [{"text": json.dumps(each, ensure_ascii=False)} for each in resources]
        return await asyncio.to_thread(as_result, {"content": content})

    name = f"mcp__{connection.server.label}__resources"
    while find(others, name):
        name += "_"
    return [replace(define(Resources, run), name=name)]
