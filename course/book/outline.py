"""A Python file as a row of parts that a page can name: its imports, constants, functions and methods."""

import ast
from dataclasses import dataclass

IMPORTS = "imports"  # the name of a file's first part, which holds its docstring too
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Part:
    name: str  # "run", "LIMIT", "Tool.run", or "Tool." for a class down to its first method
    lines: tuple[str, ...]  # with the comments above it
    gap: int  # blank lines before it
    start: int  # its first line, counting from 0
    is_definition: bool  # a function or a piece of a class, which blank lines set apart

    @property
    def owner(self) -> str:
        return self.name.partition(".")[0]

    @property
    def is_member(self) -> bool:
        return self.lines[0].startswith(" ")

    def is_in(self, symbol: str) -> bool:
        return symbol in (self.name, self.owner)


def name_of(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.Assign(targets=[ast.Tuple(elts=[ast.Name(id=name), *_])]):
            return name
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return "__main__"
    return ast.unparse(node).split("\n")[0].replace(".", " ")  # no caption can name such a statement


def endings(module: ast.Module) -> list[tuple[str, int, bool]]:
    """Each part's name and last line, and whether it is a definition."""
    found: list[tuple[str, int, bool]] = []
    in_head = True
    for node in module.body:
        end = node.end_lineno or node.lineno
        is_docstring = not found and ast.get_docstring(module) is not None
        in_head = in_head and (is_docstring or isinstance(node, ast.Import | ast.ImportFrom))
        if in_head:
            found = [(IMPORTS, end, False)]
        elif isinstance(node, ast.ClassDef):
            found += class_endings(node)
        else:
            found.append((name_of(node), end, isinstance(node, FUNCTIONS)))
    return found


def class_endings(node: ast.ClassDef) -> list[tuple[str, int, bool]]:
    head_end = node.lineno
    members: list[tuple[str, int, bool]] = []
    for member in node.body:
        end = member.end_lineno or member.lineno
        if members or isinstance(member, FUNCTIONS):
            members.append((f"{node.name}.{name_of(member)}", end, True))
        else:
            head_end = end
    return [(f"{node.name}.", head_end, True), *members]


def split(source: str) -> list[Part]:
    lines = source.split("\n")[:-1]
    found = endings(ast.parse(source))
    if not found and source.strip():
        found = [(IMPORTS, len(lines), False)]
    parts, position = [], 0
    for number, (name, end, is_definition) in enumerate(found, 1):
        if number == len(found):  # with any comment that closes the file
            end = len(lines)
        start = position
        while not lines[start]:
            start += 1
        parts.append(Part(name, tuple(lines[start:end]), start - position, start, is_definition))
        position = end
    return parts


def join(parts: list[Part]) -> str:
    return "".join("\n" * part.gap + "\n".join(part.lines) + "\n" for part in parts)


def spacing(above: Part | None, below: Part, otherwise: int) -> int:
    """The blank lines that Python's style guide puts between two parts. Between constants it has no rule."""
    if above is None:
        return 0
    if below.is_member:
        return 0 if above.lines[-1].endswith(":") else 1
    if above.is_definition or below.is_definition:
        return 2
    return min(otherwise, 1)
