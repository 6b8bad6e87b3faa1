"""The book's MCP tools, with names and schemas that every API accepts, and results that hold pictures."""

import asyncio
import json
import re
from collections import Counter
from dataclasses import replace

from minicoder.full.mcp.connection import Connection
from minicoder.full.mcp.content import as_result
from minicoder.full.mcp.entry import Server, hashed
from minicoder.mcp.tools import as_tool, clean
from minicoder.messages import Json, text
from minicoder.tool import Access, Call, Result, Tool

MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 4_000
NOT_AT_THE_TOP = {"allOf", "anyOf", "oneOf", "not", "enum", "$ref"}
PARAMETER = re.compile(r"[A-Za-z0-9_.-]{1,64}")


async def server_tools(connection: Connection) -> list[Tool]:
    specs = {spec["name"]: spec for spec in await connection.offered("tools/list", "tools")}
    names = public_names(connection.server, list(specs))
    return [hardened_tool(name, specs[own], connection) for name, own in sorted(names.items())]


def public_names(server: Server, own_names: list[str]) -> dict[str, str]:
    """From the name that the model sees to the server's own. A name that needs no change keeps it."""
    names = {}
    uses = Counter(clean(own) for own in own_names)
    for own in own_names:
        cleaned = clean(own)
        name = f"mcp__{server.label}__{cleaned}"
        collides = cleaned != own and uses[cleaned] > 1
        if collides or len(name) > MAX_NAME_CHARS:
            name = hashed(name, own, MAX_NAME_CHARS)
        names[name] = own
    return names


def hardened_tool(name: str, spec: Json, connection: Connection) -> Tool:
    tool = as_tool(connection.server.label, spec, connection.send)

    async def run(call: Call) -> Result:
        reply = await connection.send("tools/call", {"name": spec["name"], "arguments": call.input})
        return await asyncio.to_thread(as_result, reply)  # scaling a picture takes a while

    return replace(
        tool,
        name=name,
        description=text(tool.description[:MAX_DESCRIPTION_CHARS])["text"],
        schema=acceptable(spec.get("inputSchema") or {}),
        run=run,
        access=lambda _: Access("external"),  # a readOnlyHint is only the server's word for it
    )


def acceptable(schema: Json) -> Json:
    """One schema that a model's API refuses would fail every request, so such a one is given in words."""
    properties = schema.get("properties") or {}
    plain_names = all(PARAMETER.fullmatch(name) for name in properties)
    if NOT_AT_THE_TOP & schema.keys() or not plain_names:
        words = f"The arguments must fit this schema: {json.dumps(schema)}"
        return {"type": "object", "properties": {}, "additionalProperties": True, "description": words}
    plain: Json = json.loads(json.dumps(schema), object_hook=with_items)
    plain.pop("$schema", None)
    return plain | {"type": "object", "properties": plain.get("properties") or {}}


def with_items(part: Json) -> Json:
    if part.get("type") == "array":
        return {"items": {}, **part}  # OpenAI insists
    return part
