"""Whether one rule covers one need. Rules that forbid are read widely, and rules that allow, narrowly."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

from minicoder.full.permissions.needs import Hidden, Need
from minicoder.full.permissions.path_rules import path_matches
from minicoder.full.permissions.places import secret
from minicoder.messages import Json
from minicoder.permissions.rules import FILE_RULES, Rule

ANY_EDIT = Rule("Edit", "./**")
FAMILIES = {"read": ("read", "grep", "glob", "searchcode"), "edit": ("edit", "write")}


def names(rule: Rule, tool: str) -> bool:
    """`mcp__server` names all of a server's tools, and `Edit` all that write."""
    pattern = rule.tool.lower()
    tool = tool.lower()
    if "*" in pattern and fnmatchcase(tool, pattern):
        return True
    if pattern.count("__") == 1 and tool.startswith(f"{pattern}__"):
        return True
    return tool in FAMILIES.get(pattern, (pattern,))


def names_notebook_edit(rule: Rule, tool: str, need: Need) -> bool:
    """Other agents have a NotebookEdit tool. Here, that is Edit on a notebook."""
    return (rule.tool.lower(), tool) == ("notebookedit", "Edit") and need.target.lower().endswith(".ipynb")


def unlimited(rule: Rule) -> bool:
    return rule.specifier in ("", "*")


def covers(rule: Rule, tool: str, need: Need, root: str, *, widely: bool) -> bool:
    named = names(rule, tool) or names_notebook_edit(rule, tool, need)
    if named and unlimited(rule):
        return True
    if need.kind in ("read", "write"):
        return covers_file(rule, need, root, named=named, widely=widely)
    if not named or need.kind == "unknown":
        return False
    if need.kind == "run":
        spellings = (need.target, *need.aliases) if widely else (need.target,)
        patterns = [rule.specifier]
        if widely and rule.specifier.endswith(":*"):  # to deny `deploy:*` is to deny `deploy:prod`
            patterns.append(f"{rule.specifier}*")
        return any(fits(pattern, each) for pattern in patterns for each in spellings)
    return fits(rule.specifier.lower().rstrip("."), need.target.lower().rstrip("."))


def covers_file(rule: Rule, need: Need, root: str, *, named: bool, widely: bool) -> bool:
    family = rule.tool.lower()
    if named and family != "bash":
        applies = True
    elif need.kind == "read":
        applies = family == "read"
    elif family == "read":
        applies = widely and bool(rule.specifier)  # what may not be read may not be changed
    else:
        applies = family in FAMILIES["edit"]
    if not applies:
        return False
    if not rule.specifier:
        return True
    spellings = (need.target, *need.aliases)
    matches = (path_matches(rule.specifier, each, rule.base, root, widely=widely) for each in spellings)
    return any(matches) if widely else all(matches)


def covers_argument(rule: Rule, need: Need, arguments: Json) -> bool:
    """For a rule of the form Tool(parameter:value)."""
    parameter, colon, pattern = rule.specifier.partition(":")
    if not colon or parameter not in arguments:
        return False
    if need.kind == "run" and pattern == "*":  # Bash(command:*) is about a program named `command`
        return False
    given = arguments[parameter]
    spelled = str(given).lower() if isinstance(given, bool) else str(given)
    return fits(pattern, spelled)


def forbidding(rules: Iterable[Rule], tool: str, need: Need, root: str, arguments: Json) -> Rule | None:
    """The first of these deny or ask rules that covers the need, or an argument of its call."""
    for rule in rules:
        if covers(rule, tool, need, root, widely=True):
            return rule
        if covers_argument(rule, need, arguments) and names(rule, tool):
            return rule
    return None


def too_wide_to_grant(rule: Rule) -> bool:
    """`mcp__*` would cover servers that are yet to come."""
    return "*" in rule.tool and rule.tool.count("__") < 2


def grants(rule: Rule, tool: str, need: Need, root: str) -> bool:
    """Whether an allow rule settles this need."""
    if too_wide_to_grant(rule):
        return False
    if need.line and names(rule, tool) and rule.specifier == literal(need.line):
        # A rule for this very line covers the secrets that it names, but not one that turned up later.
        return not secret(need) or os.path.basename(need.target) in need.line
    if secret(need) and (rule.tool != "Read" or unlimited(rule)):
        return False  # only a rule about its path will do
    if covers(rule, tool, need, root, widely=False):
        return True
    # To allow a command is to allow its arguments, but not its redirects.
    return bool(need.by) and covers(rule, tool, Need("run", need.by), root, widely=False)


def evadable(rules: Iterable[Rule], tool: str, need: Need) -> Rule | None:
    """A rule that could be broken unseen: `git $x` might be `git push`, and `$x` might be anything."""
    for rule in rules:
        if need.hidden is Hidden.FILES and rule.tool in FILE_RULES:
            return rule
        if need.hidden is Hidden.COMMAND and names(rule, tool):
            return rule
        if need.hidden is Hidden.ARGUMENTS and names(rule, tool):
            start = rule.specifier.replace(":*", " *").partition("*")[0]
            if start.startswith(need.target) or need.target.startswith(start):
                return rule
    return None


def literal(text: str) -> str:
    return text.replace("*", r"\*")


def fits(pattern: str, text: str) -> bool:
    return any(fnmatchcase(text, each) for each in text_patterns(pattern))


@cache
def text_patterns(pattern: str) -> tuple[str, ...]:
    """Only * is special, unless written \\*. `ls *` and `ls:*` both match `ls` alone, and not `lsof`."""
    pattern = re.sub(r":\*$", " *", pattern)
    pattern = re.sub(r"([?[])", r"[\1]", pattern)  # in brackets, fnmatch takes a character as it is
    pattern = pattern.replace(r"\*", "[*]")
    return pattern, pattern.removesuffix(" *")
