"""Split a command line into its commands, on a real parse. This module knows what no command does."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_COMMAND_CHARS = 200_000
MAX_NESTING = 200  # each && of a chain counts as a level
PLAIN = {"program", "list", "pipeline", "subshell", "negated_command", "redirected_statement", "comment"}
QUOTED = re.compile(r"""'([^']*)'|"((?:[^"$`\\]|\\.|\$(?="))*+)"|\\(.)""")
BARE = re.compile(r"(?:~(?=/|$))?(?:[\w@%+=:,./^*?-]|(?<=[^=:])~|\{\})*+")
LONE_DASH = re.compile(r"^([\w ./=&;-]* )-(?= +<<)")  # the grammar loses the one in `python - <<EOF`
SPACE = re.compile(rb"(?:[ \t]+(?:\\\n)?)*+")
LINES = re.compile(rb"(?:[ \t]\\\n|[ \t\n])*+")


@dataclass(frozen=True)
class Word:
    raw: str
    value: str  # without its quotes
    known: bool  # False if only running the line would tell: $x, $(x), {a,b}
    expands: bool  # it has a * ? or ~ for the shell to fill in


@dataclass(frozen=True)
class Command:
    words: tuple[Word, ...]
    variables: tuple[str, ...]  # X=1 before the name


@dataclass(frozen=True)
class Redirect:
    target: Word
    writes: bool


@dataclass
class Script:
    steps: list[Command | Redirect] = field(default_factory=list)
    parsed: bool = True  # False: the shell might see commands that are not among the steps
    plain: bool = True  # False: it has variables, loops, functions or the like


@cache
def parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


@lru_cache(256)
def parse(line: str) -> Script:
    if len(line) > MAX_COMMAND_CHARS or "\0" in line:
        return Script(parsed=False)
    source = LONE_DASH.sub(r"\1'-'", line).encode(errors="replace")
    top = parser().parse(source).root_node
    script = Script(parsed=not top.has_error and not re.search(r"[\x01-\x08\x0b-\x1f]", line))
    pending = [(top, True, 0)]
    while pending:  # into every corner, for deny rules must see a command wherever it is
        node, statement, depth = pending.pop()
        if depth > MAX_NESTING:
            return Script(parsed=False)
        if node.type == "command":
            script.steps.append(command(node))
        elif node.type == "file_redirect":
            add_redirect(script, node)
        elif statement and node.type not in PLAIN:
            script.plain = False
        if node.type in PLAIN or node.type in ("command", "file_redirect"):
            script.parsed &= only_space_between(node, source)
        elif node.type == "heredoc_body" and b"`" in (node.text or b""):  # the grammar overlooks backticks
            script.parsed &= bool(node.parent and re.match(r"""<<-?\s*['"\\]""", spelling(node.parent)))
        pending += [(child, node.type in PLAIN, depth + 1) for child in reversed(node.named_children)]
    return script


def only_space_between(node: "Node", source: bytes) -> bool:
    """The grammar skips a few things that bash does not, such as a line break inside a word."""
    whole = node.type == "program"
    edges = [0 if whole else node.start_byte]
    for child in node.children:
        glued = child.start_byte == edges[-1] and len(edges) > 1 and "redirect" not in child.type
        if glued and (node.type == "command" or child.type == "comment"):
            return False
        edges += [child.start_byte, child.end_byte]
    edges += [len(source)] if whole else [edges[-1]]
    gap = LINES if node.type in PLAIN else SPACE
    return all(gap.fullmatch(source, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))


def command(node: "Node") -> Command:
    parts = [child for child in node.named_children if child.type != "file_redirect"]
    variables = tuple(spelling(part) for part in parts if part.type == "variable_assignment")
    return Command(tuple(word(part) for part in parts if part.type != "variable_assignment"), variables)


def add_redirect(script: Script, node: "Node") -> None:
    operator = next((child.type for child in node.children if not child.is_named), "")
    targets = [word(each) for each in node.children_by_field_name("destination")]
    script.parsed &= len(targets) <= 1  # in `find . >out -delete`, the last word belongs to the command
    for target in targets[:1]:
        if target.value != "/dev/null" and not (operator.endswith("&") and target.value.isdecimal()):
            script.steps.append(Redirect(target, writes=operator != "<"))


def word(node: "Node") -> Word:
    def unquote(found: re.Match[str]) -> str:
        return found[1] or found[3] or re.sub(r'\\([$`"\\])', r"\1", found[2] or "")

    raw = spelling(node)
    if node.type == "command_substitution":  # its commands are judged by themselves
        return Word(raw, "$()", False, False)
    bare, value = QUOTED.sub("_", raw), QUOTED.sub(unquote, raw)
    expands = bool(re.search(r"^~|[*?]", bare))
    mixed = expands and re.findall(r"[~*?[]", bare) != re.findall(r"[~*?[]", value)  # as in '*'*
    wide = expands and re.search(r"(^|/)\.+[*?]|([*?][^/*?]*/[^*?]*){4}", value)  # `.*` may match `..`
    return Word(raw, value, bool(BARE.fullmatch(bare)) and not mixed and not wide, expands)


def spelling(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
