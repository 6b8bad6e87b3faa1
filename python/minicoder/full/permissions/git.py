"""Which git commands only read. Even `git status` can run a program, if the config names one."""

import os
import re
from pathlib import Path

from minicoder.full.permissions.option_table import Parsed, parse_options

# The lines that a fresh clone's config has, and other harmless ones.
SECTION = r'\[(core|user|init|pull|push|(remote|branch) "[^"]*")\]'
KEY = (
    "repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf"
    "|url|fetch|remote|merge|rebase|name|email|defaultbranch|vscode-merge-base"
)
CLONED = re.compile(rf"\s*({SECTION}|({KEY})\s*=.*)?\s*", re.IGNORECASE)
SUBMODULE = (0o160000).to_bytes(4)  # its mode in the index; git would obey that repository's config too
SPLIT_INDEX = b"link\0\0"  # the entries are then in another file


def subcommand(arguments: list[str]) -> list[str]:
    if arguments[:1] == ["--no-pager"]:
        arguments = arguments[1:]
    return arguments or [""]


def only_reads(name: str, parsed: Parsed) -> bool:
    match name:
        case "blame" | "diff" | "log" | "ls-files" | "rev-parse" | "show" | "status":
            return True
        case "grep":
            return not any(":" in each for each in parsed.operands)
        case "branch" | "remote" | "tag":
            return not parsed.operands
        case "stash":
            return parsed == Parsed([], ["list"])
        case "config":  # with one word more, it writes
            return parsed.operands in (["user.name"], ["user.email"])
    return False


def shows_contents(arguments: list[str]) -> bool:
    name, *rest = subcommand(arguments)
    if name not in ("diff", "grep", "log", "show"):
        return False
    parsed = parse_options(f"git {name}", rest)
    if parsed is None or name == "grep" or parsed.has("-p", "--patch", "--check"):
        return True
    if any(option.startswith("-U") for option, _ in parsed.options):
        return True
    return name != "log" and not parsed.has("--stat", "--name-only", "--name-status")


def tame(cwd: str, trusted: str | None) -> bool:
    """`trusted` is the project folder, if the user trusts it. That covers no repository nested in it."""
    top = repository(cwd)
    if not top:
        return True
    if trusted and top == repository(trusted) and os.path.lexists(f"{top}/.git"):
        return True
    return not runs_programs(top)


def repository(folder: str) -> str | None:
    """Where git would find its repository: the nearest folder with a `.git`, or that is itself one."""
    for each in (Path(folder), *Path(folder).parents):
        if os.path.lexists(each / ".git") or os.path.lexists(each / "HEAD"):
            return each.as_posix()
    return None


def runs_programs(top: str) -> bool:
    try:
        config = contents(Path(top, ".git", "config"))
        index = contents(Path(top, ".git", "index"))
    except OSError:
        return True
    if not config or SUBMODULE in index or SPLIT_INDEX in index:
        return True
    if any(os.path.lexists(f"{top}/.git/{name}") for name in ("commondir", "hooks/post-index-change")):
        return True
    lines = config.decode(errors="replace").split("\n")
    return not all(CLONED.fullmatch(line) for line in lines)


def contents(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
