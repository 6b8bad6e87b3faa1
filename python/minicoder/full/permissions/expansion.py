"""From the words of a command to the arguments and paths that the shell will make of them."""

import glob
import os
import re
import sys
from itertools import islice
from string import Template

from minicoder.full.permissions.needs import MAX_FILES
from minicoder.full.permissions.shell_parser import Command, Word


def expand(word: Word, cwd: str) -> list[str]:
    """Fill in wildcards as the shell will: a file that is named `-delete` becomes an option."""
    if not word.known:  # only a guess, for the rules that forbid
        template = Template(word.value.replace('"', ""))
        return [template.safe_substitute(PWD=cwd, HOME=os.path.expanduser("~"))]
    if not word.expands:
        return [word.value]
    pattern = os.path.expanduser(word.value)
    matches = islice(glob.iglob(pattern, root_dir=cwd), MAX_FILES)
    return sorted(matches) or [pattern]


def argv(command: Command, cwd: str) -> list[str]:
    arguments = []
    for word in command.words:
        arguments += expand(word, cwd)
    return arguments or [""]


def paths(word: Word, folders: list[str]) -> list[str]:
    """All that a word may name, when the command could be running in any of these folders."""
    found = []
    for cwd in folders:
        found += [located(cwd, path) for path in expand(word, cwd)]
    return found


def located(cwd: str, path: str) -> str:
    if sys.platform == "win32":
        path = re.sub(r"^/([A-Za-z])(/|$)", r"\1:/", path)  # Git Bash writes C:/x as /c/x
    return os.path.join(cwd, path)
