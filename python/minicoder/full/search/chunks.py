"""Cut a source file into passages: its methods, what is left of its classes, and what is left of the file.

Every line lands in exactly one passage. A file in another language is cut into plain windows.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from minicoder.full.common.index import Passage, words

if TYPE_CHECKING:
    from tree_sitter import Language, Node

WINDOW_LINES = 60
MAX_TITLE_CHARS = 200
WORD_LENGTHS = range(3, 13)
GRAMMARS = {
    **dict.fromkeys([".py", ".pyi"], "python.language"),
    **dict.fromkeys([".js", ".jsx", ".mjs", ".cjs"], "javascript.language"),
    **dict.fromkeys([".ts", ".mts", ".cts"], "typescript.language_typescript"),
    ".tsx": "typescript.language_tsx",
    ".java": "java.language",
    ".go": "go.language",
    ".rs": "rust.language",
}
METHODS = {
    *("function_definition", "function_declaration", "generator_function_declaration", "function_item"),
    *("method_definition", "method_declaration", "constructor_declaration"),
}
CLASSES = {
    *("class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration"),
    *("enum_declaration", "record_declaration", "type_spec"),
    *("struct_item", "enum_item", "trait_item", "impl_item"),
}
FUNCTION_VALUES = {"arrow_function", "function_expression"}  # as in `const add = (a, b) => a + b`
PREAMBLE = ("#", "//", "/*", "*", "@")  # comments and decorators belong to what follows them


@cache
def language(grammar: str) -> "Language":
    from tree_sitter import Language

    package, function = grammar.split(".")
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


def kind_of(node: "Node") -> str:
    value = node.child_by_field_name("value")
    if node.type in METHODS or (value and value.type in FUNCTION_VALUES):
        return "method"
    return "class" if node.type in CLASSES else ""


def name_of(node: "Node") -> str:
    for field in ("name", "property", "key", "type"):
        part = node.child_by_field_name(field)
        if part:
            return (part.text or b"").decode()
    return "default"


def definitions(grammar: str, text: str) -> Iterator[tuple[str, str, int, int]]:
    """The kind, dotted name, first row and last row of each definition, outer ones first."""
    from tree_sitter import Parser

    stack = [(Parser(language(grammar)).parse(text.encode()).root_node, "")]
    while stack:
        node, outer = stack.pop()
        kind = kind_of(node)
        if kind:
            outer = f"{outer}.{name_of(node)}".lstrip(".")[-MAX_TITLE_CHARS:]
            yield kind, outer, node.start_point[0], node.end_point[0]
        if kind != "method":
            stack += [(child, outer) for child in node.named_children]


def hidden_words(name: str) -> str:
    """`getboolean` is two words, and nothing says where they part. So take each of its starts and ends."""
    pieces = set()
    for run in words(name.rpartition(".")[2]):
        for length in WORD_LENGTHS:
            if length < len(run):
                pieces |= {run[:length], run[-length:]}
    return " ".join(pieces)


def chunks(source: str, text: str) -> list[Passage]:
    lines = text.split("\n")
    owners = [("file", "")] * len(lines)
    grammar = GRAMMARS.get(PurePosixPath(source).suffix.lower())
    if grammar:
        for kind, name, first, last in definitions(grammar, text):
            while first and lines[first - 1].lstrip().startswith(PREAMBLE):
                first -= 1
            owners[first : last + 1] = [(kind, name)] * (last + 1 - first)
    passages = []
    for (kind, name), group in groupby(range(len(lines)), key=lambda row: owners[row]):
        rows = [row for row in group if lines[row].strip()]
        for start in range(0, len(rows), WINDOW_LINES):
            window = rows[start : start + WINDOW_LINES]
            body = "\n".join(lines[window[0] : window[-1] + 1])
            if any(map(str.isalnum, body)):  # not a lone closing brace
                title = f"{source} {name}".rstrip()
                passages.append(Passage(source, title, body, kind, window[0] + 1, hidden_words(name)))
    return passages
