"""Find a tool by its name."""

from collections.abc import Sequence

from minicoder.tool import Result, Tool


def find(tools: Sequence[Tool], name: str) -> Tool | None:
    for tool in tools:
        if tool.name == name:
            return tool
    return None


def unknown(tools: Sequence[Tool], name: str) -> Result:
    names = ", ".join(tool.name for tool in tools)
    return Result.error(f"There is no tool named {name}. Yours are: {names}.")
