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
SINGLE_QUOTED = r"'([^']*)'"
DOUBLE_QUOTED = r'"((?:[^"$`\\]|\\.|\$(?="))*+)"'  # with nothing in it for the shell to fill in
ESCAPED = r"\\(.)"
QUOTED = re.compile(f"{SINGLE_QUOTED}|{DOUBLE_QUOTED}|{ESCAPED}")
BARE = re.compile(  # what we can read of a word outside its quotes
    r"""(?:~(?=/|$))?       # the home folder
    (?: [\w@%+=:,./^*?-]
      | (?<=[^=:])~         # as in HEAD~1; after = or : it could be a home folder again
      | \{\}                # as find and xargs use it
    )*+""",
    re.VERBOSE,
)
WIDE = re.compile(  # wildcards that we do not fill in
    r"""(^|/)\.+[*?]              # .* may match ..
      | ([*?][^/*?]*/[^*?]*){4}   # or there are many levels of them
    """,
    re.VERBOSE,
)
CONTROL_CODE = re.compile(r"[\x01-\x08\x0b-\x1f]")
QUOTED_MARKER = re.compile(r"""<<-?\s*['"\\]""")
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
    detaches: bool = False  # it has an &, so some of it may go on after the shell has ended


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
    script = Script(parsed=not top.has_error and not CONTROL_CODE.search(line))
    pending = [(top, True, 0)]  # a node, whether a statement belongs there, and its depth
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
        if any(child.type == "&" for child in node.children):
            script.detaches = True
        if misread(node, source):
            script.parsed = False
        for child in reversed(node.named_children):
            pending.append((child, node.type in PLAIN, depth + 1))
    return script


def misread(node: "Node", source: bytes) -> bool:
    """Whether bash might see more here than the grammar does."""
    if node.type in PLAIN or node.type in ("command", "file_redirect"):
        return not only_space_between(node, source)
    if node.type == "heredoc_body" and b"`" in (node.text or b""):  # the grammar overlooks backticks
        return not (node.parent and QUOTED_MARKER.match(spelling(node.parent)))
    return False


def only_space_between(node: "Node", source: bytes) -> bool:
    """The grammar skips a few things that bash does not, such as a line break inside a word."""
    whole = node.type == "program"
    gap = LINES if node.type in PLAIN else SPACE
    position = 0 if whole else node.start_byte
    for index, child in enumerate(node.children):
        glued = index > 0 and child.start_byte == position and "redirect" not in child.type
        if glued and (node.type == "command" or child.type == "comment"):
            return False
        if not gap.fullmatch(source, position, child.start_byte):
            return False
        position = child.end_byte
    return not whole or bool(gap.fullmatch(source, position))


def command(node: "Node") -> Command:
    words = []
    variables = []
    for child in node.named_children:
        if child.type == "variable_assignment":
            variables.append(spelling(child))
        elif child.type != "file_redirect":
            words.append(word(child))
    return Command(tuple(words), tuple(variables))


def add_redirect(script: Script, node: "Node") -> None:
    operators = [child.type for child in node.children if not child.is_named]
    operator = operators[0] if operators else ""
    targets = [word(each) for each in node.children_by_field_name("destination")]
    if not targets:
        return
    if len(targets) > 1:  # in `find . >out -delete`, the last word belongs to the command
        script.parsed = False
    target = targets[0]
    joins_streams = operator.endswith("&") and target.value.isdecimal()  # as in 2>&1
    if target.value != "/dev/null" and not joins_streams:
        script.steps.append(Redirect(target, writes=operator != "<"))


def word(node: "Node") -> Word:
    raw = spelling(node)
    if node.type == "command_substitution":  # its commands are judged by themselves
        return Word(raw, "$()", known=False, expands=False)
    bare = QUOTED.sub("_", raw)
    value = QUOTED.sub(unquote, raw)
    known = bool(BARE.fullmatch(bare))
    expands = bool(re.search(r"^~|[*?]", bare))
    if expands:
        partly_quoted = re.findall(r"[~*?[]", bare) != re.findall(r"[~*?[]", value)  # as in '*'*
        if partly_quoted or WIDE.search(value):
            known = False
    return Word(raw, value, known=known, expands=expands)


def unquote(found: re.Match[str]) -> str:
    single_quoted, double_quoted, escaped = found.groups("")
    return single_quoted or escaped or re.sub(r'\\([$`"\\])', r"\1", double_quoted)


def spelling(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
