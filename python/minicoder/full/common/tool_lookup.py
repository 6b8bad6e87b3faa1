"""Find a tool by its name."""

from collections.abc import Sequence

from minicoder.tool import Result, Tool


def find(tools: Sequence[Tool], name: str) -> Tool | None:
    return next((tool for tool in tools if tool.name == name), None)


def unknown(tools: Sequence[Tool], name: str) -> Result:
    return Result.error(f"There is no tool named {name}. Yours are: {', '.join(t.name for t in tools)}.")
