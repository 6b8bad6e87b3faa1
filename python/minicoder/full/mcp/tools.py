"""A server's tools as Tools like any other. This module does not know how the server is reached."""

import asyncio
import json
import re
from collections import Counter

from minicoder.full.mcp.config import Server, clean, hashed
from minicoder.full.mcp.connection import Connection
from minicoder.full.mcp.content import as_result
from minicoder.messages import Json, text
from minicoder.tool import Access, Call, Result, Tool

MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 4_000
MAX_PAGES = 1_000
NOT_AT_THE_TOP = {"allOf", "anyOf", "oneOf", "not", "enum", "$ref"}
PARAMETER = re.compile(r"[A-Za-z0-9_.-]{1,64}")


async def ask(server: Server, connection: Connection, method: str, params: Json) -> Json:
    try:
        async with asyncio.timeout(server.call_seconds):
            return await connection.request(method, params)
    except TimeoutError:
        raise TimeoutError(f"{server.name} gave no answer in {server.call_seconds:g} seconds.") from None


async def listed(server: Server, connection: Connection, method: str, key: str) -> list[Json]:
    if method.partition("/")[0] not in connection.capabilities:
        return []
    items, params = list[Json](), Json()
    for _ in range(MAX_PAGES):
        page = await ask(server, connection, method, params)
        items += page[key]
        if not page.get("nextCursor"):
            return items
        params = {"cursor": page["nextCursor"]}
    raise ValueError(f"{server.name} answers {method} with over {MAX_PAGES} pages.")


async def server_tools(server: Server, connection: Connection) -> list[Tool]:
    specs = {spec["name"]: spec for spec in await listed(server, connection, "tools/list", "tools")}
    names = public_names(server, list(specs))
    return [as_tool(name, specs[own], server, connection) for name, own in sorted(names.items())]


def public_names(server: Server, own_names: list[str]) -> dict[str, str]:
    """From the name that the model sees to the server's own. A name that needs no change keeps it."""
    names, alike = {}, Counter(map(clean, own_names))
    for own in own_names:
        name = f"mcp__{server.label}__{clean(own)}"
        if len(name) > MAX_NAME_CHARS or (clean(own) != own and alike[clean(own)] > 1):
            name = hashed(name, own, MAX_NAME_CHARS)
        names[name] = own
    return names


def as_tool(name: str, spec: Json, server: Server, connection: Connection) -> Tool:
    async def run(call: Call) -> Result:
        reply = await ask(server, connection, "tools/call", {"name": spec["name"], "arguments": call.input})
        return await asyncio.to_thread(as_result, reply)

    return Tool(
        name=name,
        description=text((spec.get("description") or spec["name"])[:MAX_DESCRIPTION_CHARS])["text"],
        schema=acceptable(spec.get("inputSchema") or {}),
        validate=lambda _: None,  # the server checks its own arguments
        run=run,
        access=lambda _: Access("external"),  # a readOnlyHint is only the server's word for it
        preview=lambda call: json.dumps(call.input, indent=2, ensure_ascii=False),
    )


def acceptable(schema: Json) -> Json:
    """One schema that a model's API refuses would fail every request, so such a one is given in words."""
    properties = schema.get("properties") or {}
    if NOT_AT_THE_TOP & schema.keys() or not all(map(PARAMETER.fullmatch, properties)):
        words = f"The arguments must fit this schema: {json.dumps(schema)}"
        return {"type": "object", "properties": {}, "additionalProperties": True, "description": words}
    plain: Json = json.loads(json.dumps(schema), object_hook=with_items)
    plain.pop("$schema", None)
    return plain | {"type": "object", "properties": plain.get("properties") or {}}


def with_items(part: Json) -> Json:
    return {"items": {}, **part} if part.get("type") == "array" else part  # OpenAI insists
