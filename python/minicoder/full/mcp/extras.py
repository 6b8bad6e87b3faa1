"""What a server offers besides tools: resources, which the model reads, and prompts, which the user sends."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from minicoder.full.common.tool_lookup import find
from minicoder.full.mcp.config import Server, clean
from minicoder.full.mcp.connection import Connection
from minicoder.full.mcp.content import as_result
from minicoder.full.mcp.tools import ask, listed
from minicoder.messages import Block, Json, text
from minicoder.tool import Arguments, Result, Tool, define


class Resources(Arguments):
    """Read one of this server's resources. With no uri, list them."""

    uri: str = ""


@dataclass(frozen=True)
class Prompt:
    name: str  # mcp__server__prompt
    description: str
    hint: str  # such as "CITY [STATE]"
    expand: Callable[[str], Awaitable[list[Block]]]  # from what was typed after the name


async def optional(server: Server, connection: Connection, method: str, key: str) -> list[Json]:
    try:
        return await listed(server, connection, method, key)
    except Exception:  # servers announce lists that they do not have, and their tools still work
        return []


async def resource_tools(server: Server, connection: Connection, others: list[Tool]) -> list[Tool]:
    """One tool, or none. It is named like the server's own, so that a rule for the server covers it."""

    async def catalogue() -> list[Json]:
        fixed = await optional(server, connection, "resources/list", "resources")
        return fixed + await optional(server, connection, "resources/templates/list", "resourceTemplates")

    async def run(args: Resources) -> Result:
        if args.uri:
            content = (await ask(server, connection, "resources/read", {"uri": args.uri}))["contents"]
        else:
            content = [{"text": json.dumps(each, ensure_ascii=False)} for each in await catalogue()]
            if not content:
                return Result.error(f"{server.name} no longer lists any resources.")
        return await asyncio.to_thread(as_result, {"content": content})

    name = f"mcp__{server.label}__resources"
    while find(others, name):
        name += "_"
    return [replace(define(Resources, run), name=name)] if await catalogue() else []


async def server_prompts(server: Server, connection: Connection) -> list[Prompt]:
    specs = await optional(server, connection, "prompts/list", "prompts")
    return [as_prompt(spec, server, connection) for spec in specs]


def as_prompt(spec: Json, server: Server, connection: Connection) -> Prompt:
    name = f"mcp__{server.label}__{clean(spec['name'])}"
    needed = {each["name"]: each.get("required") for each in spec.get("arguments", ())}
    hint = " ".join(key.upper() if required else f"[{key.upper()}]" for key, required in needed.items())

    async def expand(typed: str) -> list[Block]:
        words = [quoted or word for quoted, word in re.findall(r'"([^"]*)"|(\S+)', typed)]
        if needed and len(words) > len(needed):  # the last argument takes the rest
            words[len(needed) - 1 :] = [" ".join(words[len(needed) - 1 :])]
        arguments = dict(zip(needed, words, strict=False))
        if len(words) > len(needed) or any(needed[key] for key in needed.keys() - arguments.keys()):
            raise ValueError(f"Usage: /{name} {hint}".strip())
        reply = await ask(server, connection, "prompts/get", {"name": spec["name"], "arguments": arguments})
        result = await asyncio.to_thread(as_result, {"content": [m["content"] for m in reply["messages"]]})
        if not result.text.strip():
            raise ValueError(f"/{name} gave an empty prompt.")
        return [text(result.text), *result.images]

    return Prompt(name, spec.get("description", ""), hint, expand)
