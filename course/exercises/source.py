"""Find functions in Python source, and take their bodies out. Nothing here runs that source."""

import ast
import textwrap

from course.book.excerpt import defines, definition, node_named

BLANK = 'raise NotImplementedError("your code goes here")'
WIDTH = 96  # so that it fits 100 columns in a docstring

Function = ast.FunctionDef | ast.AsyncFunctionDef


def locate(source: str, symbol: str) -> Function:
    node = node_named(source, symbol)
    if not isinstance(node, Function):
        raise ValueError(f"The chapter has no function {symbol}. If you renamed it, change it back.")
    return node


def with_body(source: str, symbol: str, body: str) -> str:
    function, lines = locate(source, symbol), source.split("\n")
    start = function.body[0].lineno - 1
    while lines[start - 1].strip()[:1] in ("", "#"):  # a comment above the first statement is body too
        start -= 1
    lines[start : function.end_lineno] = [textwrap.indent(body, " " * function.body[0].col_offset)]
    return "\n".join(lines)


def blank(source: str, symbol: str, instructions: str) -> str:
    words = instructions.replace("\\", "\\\\")
    return with_body(source, symbol, f'"""{words}\n"""\n{BLANK}')


def wrapped(text: str) -> str:
    """Each line is a paragraph, or an item of a list."""
    return "\n".join(
        textwrap.fill(line, WIDTH, subsequent_indent="  " if line[:2] == "- " else "", break_on_hyphens=False)
        for line in text.split("\n")
    )


def extract(source: str, symbol: str) -> str:
    """A module that holds one definition, and the imports and definitions that it uses."""
    statements, used = ast.parse(source).body, {symbol}
    imports: list[str] = []
    parts: list[str] = []
    for node in reversed(statements):  # what a definition uses stands above it
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [each for each in node.names if (each.asname or each.name) in used]
            if node.names:
                imports.append(ast.unparse(node))
            continue
        defined = [name for name in used if defines(node, name)]
        if defined:
            parts.append(definition(source, defined[0]))
            used |= names_needed(node)
    return "\n\n\n".join(["\n".join(reversed(imports)), *reversed(parts)]).lstrip() + "\n"


def names_needed(node: ast.AST) -> set[str]:
    """Those that a definition uses, less its own parameters and variables."""
    used, own = set(), set()
    for each in ast.walk(node):
        if isinstance(each, ast.arg):
            own.add(each.arg)
        elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            own.add(each.id)
        elif isinstance(each, ast.Name):
            used.add(each.id)
    return used - own
