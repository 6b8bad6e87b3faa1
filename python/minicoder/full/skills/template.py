"""Fill a skill's placeholders. Commands are found before anything is filled in, and nothing is filled in
twice, so neither an argument nor a command's output can become a command. This module runs nothing."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from textwrap import dedent

COMMAND = re.compile(
    r"""
      (?<![\w`\\]) !`(?P<inline>[^`\n]+)`  # as in !`git status`
    | ^[ \t]* ```! [ \t]*\n                # or a fenced block that is marked with a !
      (?P<block> (?: (?![ \t]*```) .*\n )++ )
      [ \t]* ``` [ \t]*$
    """,
    re.MULTILINE | re.VERBOSE,
)
PLACEHOLDER = re.compile(
    r"""
    (?<!\\) \$  # a dollar sign that is not escaped
    (?: \{CLAUDE_(?:SKILL|PROJECT)_DIR\} | ARGUMENTS\[\d{1,4}\] | \w+ )
    """,
    re.VERBOSE,
)
SKILL_DIR = "${CLAUDE_SKILL_DIR}"
PROJECT_DIR = "${CLAUDE_PROJECT_DIR}"
FOLDERS = (SKILL_DIR, PROJECT_DIR)
# One argument. Unlike shlex, it lets don't and C:\x be.
WORD = re.compile(
    r"""
      "([^"]*)" (?!\S)  # all in double quotes
    | '([^']*)' (?!\S)  # all in single quotes
    | (\S+)
    """,
    re.VERBOSE,
)
# A command line, up to a quote that is still open.
CLOSED = re.compile(
    r"""
    (?: \\.                  # an escaped character
      | '[^']*'              # single quotes
      | "(?:\\.|[^"\\])*"    # double quotes, which may hold escapes
      | [^\\'"]              # any other character
    )*+
    """,
    re.DOTALL | re.VERBOSE,
)
PLAIN = re.compile(r"[\w@%+:,./-]*")  # needs no quotes anywhere
# Where no quoting makes a word mere text, because it would name the program...
PROGRAM = re.compile(
    r"""
    (?: ^ | [;&|({!`\n]                    # a command starts here,
      | \b(?:then|else|do|if|while|until)\s  # or after a keyword,
      | \b(?:env|exec|command|sudo|time|nohup|xargs)\s  # or after a program that runs another
    )
    \s* (?: (?:\w+=|-) \S* \s+ )*          # variables and options may come first
    ["']* $
    """,
    re.VERBOSE,
)
# ...or be handed over as code.
CODE = re.compile(
    r"""
      \b(?:eval|ssh)\s
    | \b(?:\w*sh|python[\d.]*|node|perl|ruby)\s+  # an interpreter,
      (?:-\S+\s+)* -\w*[ce]\s                     # with -c or -e among its options
    """,
    re.VERBOSE,
)
# Where the shell's quoting rules are no longer the simple three.
NESTED = re.compile(
    r"""
      \$[({\['"]    # a substitution, or $'...'
    | \(\( | \[\[   # arithmetic, or a test
    | `             # the older form of substitution
    | <<            # a here-document
    | (?:^|\s)\#    # a comment
    """,
    re.VERBOSE,
)
POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


def split(arguments: str) -> list[str]:
    return ["".join(found) for found in WORD.findall(arguments)]


def folders(skill_dir: Path, project_dir: Path) -> dict[str, str]:
    return {SKILL_DIR: skill_dir.as_posix(), PROJECT_DIR: project_dir.as_posix()}


def values(arguments: str, names: Sequence[str], places: dict[str, str]) -> dict[str, str]:
    """What each placeholder stands for. Any other `$word`, such as a price, is left as it is."""
    words = split(arguments)
    known = {"$ARGUMENTS": arguments, **places}
    for index, name in enumerate(names):
        known[f"${name}"] = words[index] if index < len(words) else ""
    for index, word in enumerate(words):
        known[f"${index}"] = word
        known[f"$ARGUMENTS[{index}]"] = word
    return known


def look_up(placeholder: str, known: dict[str, str]) -> str:
    if placeholder in known:
        return known[placeholder]
    if placeholder.startswith("$ARGUMENTS["):  # one that was not given
        return ""
    return placeholder


def quoted(at: re.Match[str], known: dict[str, str]) -> str:
    """A placeholder's value, written so that the shell takes it as text just where it stands."""
    placeholder = at[0]
    command = at.string
    value = look_up(placeholder, known)
    if placeholder not in known:
        return value
    before = PLACEHOLDER.sub(lambda each: "x" if each[0] in FOLDERS else "", command[: at.start()])
    unclosed = CLOSED.sub("", before, count=1)
    nested = NESTED.search(before)
    syntax = before if nested else before.removesuffix(unclosed)  # within quotes, a `|` is only text
    if placeholder not in FOLDERS and (PROGRAM.search(syntax) or CODE.search(before)):
        raise ValueError(f"`{command}` would run {placeholder} as code. Pass it to a program as an argument.")
    words = split(value) if placeholder == "$ARGUMENTS" else [value]
    if all(PLAIN.fullmatch(word) for word in words):
        return " ".join(words)
    powershell_quote = sys.platform == "win32" and POWERSHELL_QUOTE.search(value)
    if powershell_quote or nested or before.endswith("$"):
        raise ValueError(f"In `{command}`, {placeholder} can hold only letters, digits and @%+:,./-_")
    if not unclosed:
        return shlex.join(words)
    quote = unclosed[0]  # step out of the author's quotes, and back in
    return f"{quote}{shlex.quote(value)}{quote}"


def prose_and_commands(body: str) -> list[str]:
    pieces = []
    position = 0
    for found in COMMAND.finditer(body):
        command = found["inline"] or dedent(found["block"]).strip()
        pieces += [body[position : found.start()], command]
        position = found.end()
    return [*pieces, body[position:]]


def fill(body: str, arguments: str, names: Sequence[str], places: dict[str, str]) -> list[str]:
    """Prose and commands in turn: the items at odd positions are commands."""
    known = values(arguments, names, places)
    pieces = []
    for index, piece in enumerate(prose_and_commands(body)):
        if index % 2 == 0:
            pieces.append(PLACEHOLDER.sub(lambda at: look_up(at[0], known), piece))
        else:
            pieces.append(PLACEHOLDER.sub(lambda at: quoted(at, known), piece))
    used = set(PLACEHOLDER.findall(body)) - set(FOLDERS)
    if arguments and used.isdisjoint(known):  # the author left no place for them
        pieces[-1] += f"\n\nARGUMENTS: {arguments}"
    return pieces
