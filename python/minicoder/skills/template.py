"""Fill a skill's placeholders. Commands are found before anything is filled in, and nothing is filled in
twice, so neither an argument nor a command's output can become a command. This module runs nothing."""

import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Value:
    text: str
    words: Sequence[str]  # the same, as a shell should see it outside quotes


def values(arguments: str, names: Sequence[str], folder: Path) -> dict[str, Value]:
    """What each placeholder stands for. Any other `$word`, such as a price, is left as it is."""
    words = ["".join(found) for found in WORD.findall(arguments)]
    single = {f"${name}": "" for name in names} | {FOLDER: folder.as_posix()}
    single |= {f"${name}": word for name, word in zip(names, words, strict=False)}
    for index, word in enumerate(words):
        single |= {f"${index}": word, f"$ARGUMENTS[{index}]": word}
    known = {key: Value(word, [word] if word else []) for key, word in single.items()}
    return {**known, "$ARGUMENTS": Value(arguments, words)}


def look_up(placeholder: str, known: dict[str, Value]) -> Value | None:
    return known.get(placeholder, Value("", []) if placeholder.startswith("$ARGUMENTS[") else None)


def fill_text(prose: str, known: dict[str, Value]) -> str:
    return PLACEHOLDER.sub(lambda at: value.text if (value := look_up(at[0], known)) else at[0], prose)


def fill_command(command: str, known: dict[str, Value]) -> str:
    def quoted(at: re.Match[str]) -> str:
        if not (value := look_up(at[0], known)):
            return at[0]
        before = PLACEHOLDER.sub(lambda each: "x" if each[0] == FOLDER else "", command[: at.start()])
        unclosed, nested = CLOSED.sub("", before, count=1), NESTED.search(before)
        syntax = before if nested else before.removesuffix(unclosed)  # within quotes, a `|` is only text
        if at[0] != FOLDER and (PROGRAM.search(syntax) or CODE.search(before)):
            raise ValueError(f"`{command}` would run {at[0]} as code. Pass it to a program as an argument.")
        if all(map(PLAIN.fullmatch, value.words)):
            return " ".join(value.words)
        powershell = sys.platform == "win32" and re.search("['\u2018-\u201b]", value.text)
        if powershell or nested or before.endswith("$"):
            raise ValueError(f"In `{command}`, {at[0]} can hold only letters, digits and @%+:,./-_")
        quote = unclosed[:1]  # step out of the author's quotes, and back in
        return f"{quote}{shlex.quote(value.text)}{quote}" if quote else shlex.join(value.words)

    return PLACEHOLDER.sub(quoted, command)


def fill(body: str, arguments: str, names: Sequence[str], folder: Path) -> list[str]:
    """Prose and commands in turn: the items at odd positions are commands."""
    known = values(arguments, names, folder)
    parts = [
        (fill_command if i % 2 else fill_text)(part, known) for i, part in enumerate(COMMAND.split(body))
    ]
    if arguments and not any(each in known for each in PLACEHOLDER.findall(body) if each != FOLDER):
        parts[-1] += f"\n\nARGUMENTS: {arguments}"
    return parts
