"""Load large schemas on demand. They arrive as a tool's result, so the list of tools never changes."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from minicoder.messages import Json
from minicoder.tool import Access, Arguments, Call, Result, Tool, define

MAX_UPFRONT_CHARS = 10_000
MAX_INDEX_CHARS = 4_000
MAX_MATCHES = 5
NAME_WEIGHT = 3  # a word of the name counts as three of the description
INSIDE_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
WORD = re.compile(r"[^\W_]+")  # letters and digits


class ToolSearch(Arguments):
    """Get the schemas of further tools, to run with ToolCall."""

    query: str = Field(description="Exact names, or keywords")


class ToolCall(Arguments):
    """Run a tool whose schema ToolSearch gave you."""

    name: str
    arguments: Json = Field(default={})


def deferred(tools: Sequence[Tool], limit: int = MAX_UPFRONT_CHARS) -> list[Tool]:
    """Give it tools that are already guarded and hooked, and do not guard or hook what it returns."""
    hidden = {tool.name: tool for tool in tools if tool.name.startswith("mcp__")}
    if sum(len(json.dumps(tool.spec())) for tool in hidden.values()) <= limit:
        return list(tools)

    async def search(args: ToolSearch) -> Result:
        found = matches(hidden, args.query)
        specs = "\n".join(json.dumps(tool.spec(), ensure_ascii=False) for tool in found)
        return Result(specs or f"No tool matches. {index(list(hidden))}")

    async def dispatch(call: Call) -> Result:
        args = ToolCall.model_validate(call.input)
        if args.name not in hidden:
            return Result.error(f"ToolCall has no tool named {args.name}. Find its name with ToolSearch.")
        return await hidden[args.name].attempt(Call(call.id, args.name, args.arguments))

    finder = define(ToolSearch, search, lambda _: Access("internal", read_only=True))
    caller = Tool(
        name=ToolCall.__name__,
        description=str(ToolCall.__doc__),
        schema=ToolCall.model_json_schema(),
        validate=ToolCall.model_validate,
        run=dispatch,
        access=lambda _: Access("external"),
        preview=lambda call: json.dumps(call.input, indent=2),
    )
    finder = replace(finder, description=f"{finder.description} {index(list(hidden))}")
    return [*(tool for tool in tools if tool.name not in hidden), finder, caller]


def index(names: list[str]) -> str:
    """Every name if that is short enough, or else every server."""
    servers: dict[str, list[str]] = {}
    for name in names:
        server, _, own = name.removeprefix("mcp__").partition("__")
        servers.setdefault(server, []).append(own)
    whole = "; ".join(f"{server}: {', '.join(own)}" for server, own in servers.items())
    if len(whole) <= MAX_INDEX_CHARS:
        return f"They are named mcp__SERVER__TOOL. {whole}"
    brief = "; ".join(f"{server}: {len(own)} tools" for server, own in servers.items())
    return f"They are named mcp__SERVER__TOOL. {brief}"


def matches(tools: dict[str, Tool], query: str) -> list[Tool]:
    named = {name: tools[name] for name in re.findall(r"[\w-]+", query) if name in tools}
    if named:
        return list(named.values())
    wanted = words(query)

    def score(tool: Tool) -> int:
        return NAME_WEIGHT * len(wanted & words(tool.name)) + len(wanted & words(tool.description))

    found = [tool for tool in tools.values() if score(tool) > 0]
    found.sort(key=lambda tool: (-score(tool), len(tool.name)))
    return found[:MAX_MATCHES]


def words(phrase: str) -> set[str]:
    """In lower case and the singular, so that listIssues matches "issue list"."""
    spaced = INSIDE_CAMEL_CASE.sub(" ", phrase.replace("mcp__", ""))
    return {word.removesuffix("s") for word in WORD.findall(spaced.lower())}
