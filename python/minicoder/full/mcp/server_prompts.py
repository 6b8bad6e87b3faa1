"""A server's prompts, which the user sends as slash commands."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from minicoder.full.mcp.connection import Connection
from minicoder.full.mcp.content import as_result
from minicoder.mcp.tools import clean
from minicoder.messages import Block, Json, text

QUOTED_OR_WORD = re.compile(r'"([^"]*)"|(\S+)')


@dataclass(frozen=True)
class Prompt:
    name: str  # mcp__server__prompt
    description: str
    hint: str  # such as "CITY [STATE]"
    expand: Callable[[str], Awaitable[list[Block]]]  # from what was typed after the name


async def server_prompts(connection: Connection) -> list[Prompt]:
    specs = await connection.offered_if_any("prompts/list", "prompts")
    return [as_prompt(spec, connection) for spec in specs]


def as_prompt(spec: Json, connection: Connection) -> Prompt:
    name = f"mcp__{connection.server.label}__{clean(spec['name'])}"
    parameters = [each["name"] for each in spec.get("arguments", ())]
    required = {each["name"] for each in spec.get("arguments", ()) if each.get("required")}
    hint = usage(parameters, required)

    async def expand(typed: str) -> list[Block]:
        values = split_values(typed, len(parameters))
        arguments = dict(zip(parameters, values, strict=False))
        if len(values) > len(parameters) or not required.issubset(arguments):
            raise ValueError(f"Usage: /{name} {hint}".strip())
        reply = await connection.send("prompts/get", {"name": spec["name"], "arguments": arguments})
        content = [message["content"] for message in reply["messages"]]
        result = await asyncio.to_thread(as_result, {"content": content})
        if not result.text.strip():
            raise ValueError(f"/{name} gave an empty prompt.")
        return [text(result.text), *result.images]

    return Prompt(name, spec.get("description", ""), hint, expand)


def usage(parameters: list[str], required: set[str]) -> str:
    shown = []
    for parameter in parameters:
        if parameter in required:
            shown.append(parameter.upper())
        else:
            shown.append(f"[{parameter.upper()}]")
    return " ".join(shown)


def split_values(typed: str, count: int) -> list[str]:
    """One word or quoted phrase each. The last of `count` values takes the rest."""
    words = [quoted or word for quoted, word in QUOTED_OR_WORD.findall(typed)]
    if count == 0 or len(words) <= count:
        return words
    last = count - 1
    return [*words[:last], " ".join(words[last:])]
