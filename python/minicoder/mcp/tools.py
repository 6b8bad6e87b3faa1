"""A server's tools, as Tools like any other. This module does not know how a server is reached."""

import re
from collections.abc import Awaitable, Callable

from minicoder.messages import Json
from minicoder.tool import Access, Call, Result, Tool

MAX_PAGES = 1_000

Send = Callable[[str, Json], Awaitable[Json]]  # a method and its parameters; the server's result


async def listed(send: Send, method: str, key: str) -> list[Json]:
    items: list[Json] = []
    params: Json = {}
    for _ in range(MAX_PAGES):
        page = await send(method, params)
        items += page[key]
        if not page.get("nextCursor"):
            return items
        params = {"cursor": page["nextCursor"]}
    raise ValueError(f"The server answers {method} with over {MAX_PAGES} pages.")


def clean(name: str) -> str:
    """One name that the API refuses would fail every request."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def as_result(reply: Json) -> Result:
    parts = [item.get("text", f"[Not shown: {item['type']}]") for item in reply.get("content", [])]
    return Result("\n".join(parts), is_error=bool(reply.get("isError")))


def as_tool(server: str, spec: Json, send: Send) -> Tool:
    name = clean(f"mcp__{server}__{spec['name']}")
    schema = {k: v for k, v in spec.get("inputSchema", {}).items() if not k.endswith("Of")}

    async def run(call: Call) -> Result:
        return as_result(await send("tools/call", {"name": spec["name"], "arguments": call.input}))

    return Tool(
        name=name,
        description=spec.get("description") or spec["name"],
        schema={"properties": {}, **schema, "type": "object"},  # the API refuses a top-level anyOf
        run=run,
        access=lambda call: Access("external", name),  # a readOnlyHint is only the server's word
    )
