"""Pick a definition out of a Python file, or some lines out of any text."""

import ast
import re
from textwrap import dedent


def defines(node: ast.stmt, name: str) -> bool:
    match node:
        case ast.Assign(targets=targets):
            return any(getattr(each, "id", "") == name for target in targets for each in ast.walk(target))
        case ast.AnnAssign(target=ast.Name(id=target)):
            return target == name
    return getattr(node, "name", "") == name


def node_named(source: str, symbol: str) -> ast.stmt | None:
    """A function, class or constant. Dots lead into a class or a function: `Tool.attempt`."""
    body = ast.parse(source).body
    for name in symbol.split("."):
        matches = [each for each in body if defines(each, name)]
        if not matches:
            return None
        body = getattr(matches[0], "body", [])
    return matches[0]


def definition(source: str, symbol: str) -> str:
    node = node_named(source, symbol)
    if node is None:
        raise ValueError(f"There is no {symbol} in that file.")
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    return dedent("\n".join(source.split("\n")[first - 1 : node.end_lineno]))


def find(lines: list[str], text: str, start: int) -> int:
    for number in range(start, len(lines)):
        if text in lines[number]:
            return number
    raise ValueError(f"No line holds {text!r}. The text is:\n" + "\n".join(lines[start:]))


def select(text: str, start: str = "", end: str = "", only: str = "", drop: str = "") -> list[str]:
    """From the first line that holds `start` to the next that holds `end`. `only` and `drop` are patterns."""
    lines = text.strip("\n").split("\n")
    first = find(lines, start, 0)
    lines = lines[first : find(lines, end, first) + 1 if end else None]
    kept = [line for line in lines if re.search(only, line) and not (drop and re.search(drop, line))]
    if not any(kept):
        raise ValueError("No line is left to show.")
    return kept
