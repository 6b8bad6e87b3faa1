"""The order in which features wrap a tool."""

from collections.abc import Callable

from minicoder.tool import Tool

Wrapper = Callable[[Tool], Tool]


def wrapped(tool: Tool, *, spill: Wrapper, guard: Wrapper, hooks: Wrapper) -> Tool:
    """From the inside out. A call meets the hooks first, so the guard judges what they leave."""
    tool = spill(tool)
    tool = guard(tool)
    return hooks(tool)
