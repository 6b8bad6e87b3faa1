"""Fill a skill's placeholders. Commands are found before anything is filled in, and nothing is filled in
twice, so neither an argument nor a command's output can become a command. This module runs nothing."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

COMMAND = re.compile(r"(?<![\w`\\])!`([^`\n]+)`")
PLACEHOLDER = re.compile(r"(?<!\\)\$(?:\{CLAUDE_SKILL_DIR\}|ARGUMENTS\[\d{1,4}\]|\w+)")
FOLDER = "${CLAUDE_SKILL_DIR}"
WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")  # unlike shlex, it lets don't and C:\x be
CLOSED = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"])*+""")  # up to a quote that is still open
PLAIN = re.compile(r"[\w@%+:,./-]*")
# Where no quoting makes a word mere text: it would name the program, or be handed over as code.
PROGRAM = re.compile(
    r"(?:^|[;&|({!]|\b(?:then|else|do|if|while|until|env|exec|command|sudo|time|nohup|xargs)\s)"
    r"""\s*(?:(?:\w+=|-)\S*\s+)*["']*$"""
)
CODE = re.compile(r"\b(?:eval|ssh)\s|\b(?:\w*sh|python[\d.]*|node|perl|ruby)\s+(?:-\S+\s+)*-\w*[ce]\s")
# Where the shell's quoting rules are no longer the simple three.
NESTED = re.compile(r"\$[({\['\"]|\(\(|\[\[|<<|(?:^|\s)#")


def split(arguments: str) -> list[str]:
    return ["".join(found) for found in WORD.findall(arguments)]


def values(arguments: str, names: Sequence[str], folder: Path) -> dict[str, str]:
    """What each placeholder stands for. Any other `$word`, such as a price, is left as it is."""
    words = split(arguments)
    known = {"$ARGUMENTS": arguments, FOLDER: folder.as_posix()}
    for index, name in enumerate(names):
        known[f"${name}"] = words[index] if index < len(words) else ""
    for index, word in enumerate(words):
        known[f"${index}"] = known[f"$ARGUMENTS[{index}]"] = word
    return known


def look_up(placeholder: str, known: dict[str, str]) -> str:
    return known.get(placeholder, "" if placeholder.startswith("$ARGUMENTS[") else placeholder)


def quoted(at: re.Match[str], known: dict[str, str]) -> str:
    """A placeholder's value, written so that the shell takes it as text just where it stands."""
    placeholder, command = at[0], at.string
    value = look_up(placeholder, known)
    if placeholder not in known:
        return value
    before = PLACEHOLDER.sub(lambda each: "x" if each[0] == FOLDER else "", command[: at.start()])
    unclosed, nested = CLOSED.sub("", before, count=1), NESTED.search(before)
    syntax = before if nested else before.removesuffix(unclosed)  # within quotes, a `|` is only text
    if placeholder != FOLDER and (PROGRAM.search(syntax) or CODE.search(before)):
        raise ValueError(f"`{command}` would run {placeholder} as code. Pass it to a program as an argument.")
    words = split(value) if placeholder == "$ARGUMENTS" else [value]
    if all(map(PLAIN.fullmatch, words)):
        return " ".join(words)
    powershell_quote = sys.platform == "win32" and re.search("['\u2018-\u201b]", value)
    if powershell_quote or nested or before.endswith("$"):
        raise ValueError(f"In `{command}`, {placeholder} can hold only letters, digits and @%+:,./-_")
    quote = unclosed[:1]  # step out of the author's quotes, and back in
    return f"{quote}{shlex.quote(value)}{quote}" if quote else shlex.join(words)


def fill(body: str, arguments: str, names: Sequence[str], folder: Path) -> list[str]:
    """Prose and commands in turn: the items at odd positions are commands."""
    known = values(arguments, names, folder)
    parts = COMMAND.split(body)
    parts[0::2] = [PLACEHOLDER.sub(lambda at: look_up(at[0], known), prose) for prose in parts[0::2]]
    parts[1::2] = [PLACEHOLDER.sub(lambda at: quoted(at, known), command) for command in parts[1::2]]
    if arguments and not any(each in known for each in PLACEHOLDER.findall(body) if each != FOLDER):
        parts[-1] += f"\n\nARGUMENTS: {arguments}"
    return parts
