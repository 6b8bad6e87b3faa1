"""Commands that start other commands, as `timeout`, `sudo` and `sh -c` do."""

import os
import re
from collections.abc import Iterator

from minicoder.full.permissions.shell_parser import Command
from minicoder.full.permissions.subcommands import without_options

MAX_LAUNCHER_WORDS = 32  # how far behind `sudo` or `find` to look for a command
MAX_SEARCHED_WORDS = 200  # in a longer command, no subcommand is looked for behind them
SHELLS = {"sh", "bash", "dash", "ksh", "zsh", "eval", "trap"}
LAUNCHERS = {"builtin", "command", "doas", "env", "exec", "find", "nice", "nohup", "setsid", "stdbuf", "sudo"}
LAUNCHERS |= {"time", "timeout", "xargs"}

# These launchers leave the command behind them as it is, provided that no option of theirs follows.
WRAPPER = r"timeout [\d.]+[smh]?|time|nice|nohup|stdbuf -\w+|command|builtin|xargs"
WRAPPERS = re.compile(rf"(?:(?:{WRAPPER}) (?!-))*")


def wrapper_words(command: Command) -> list[str]:
    """The `timeout 5` of `timeout 5 make`."""
    found = WRAPPERS.match(" ".join(word.raw for word in command.words))
    return found[0].split() if found else []


def launched(command: Command) -> Iterator[list[str]]:
    """The command itself and, after a program that starts others, whatever might be one."""
    values = [word.value for word in command.words]
    candidates = values[:1]
    if values and os.path.basename(values[0]) in LAUNCHERS:
        candidates = values[:MAX_LAUNCHER_WORDS]
    for place, name in enumerate(candidates):
        for spelling in {name, os.path.basename(name)}:
            yield [spelling, *values[place + 1 :]]


def spellings(command: Command, expanded: list[str]) -> tuple[str, ...]:
    """All that a deny rule, an ask rule or a hook's `if` should take this command for."""
    forms = [expanded, *launched(command)]
    searched = list(forms) if len(command.words) <= MAX_SEARCHED_WORDS else [expanded]
    for words in searched:
        forms += without_options(words)
    return tuple(dict.fromkeys(" ".join(words) for words in forms))


def scripts_in(command: Command) -> list[str]:
    """The line inside `sh -c LINE` or `eval LINE`."""
    for name, *arguments in launched(command):
        if name not in SHELLS:
            continue
        operands = [each for each in arguments if not each.startswith("-")]
        if not operands:
            return ["$input"]  # it runs what it reads, which could be anything
        if name == "eval":
            return [" ".join(operands)]
        inline = name == "trap" or any(re.fullmatch(r"-\w*c\w*", each) for each in arguments)
        return operands if inline else []
    return []
