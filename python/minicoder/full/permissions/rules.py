"""Whether one rule covers one need. Rules that forbid are read widely, and rules that allow, narrowly."""

import glob
import os
import re
from fnmatch import fnmatchcase
from functools import cache

from minicoder.full.config.settings import Rule, parse_rule
from minicoder.full.permissions.needs import Need
from minicoder.full.permissions.path_rules import path_matches
from minicoder.full.permissions.places import inside, secret
from minicoder.messages import Json
from minicoder.tool import Access

ANY_EDIT = Rule("Edit", "./**")
FAMILIES = {"read": ("read", "grep", "glob", "searchcode"), "edit": ("edit", "write")}


def names(rule: Rule, tool: str) -> bool:
    """`mcp__server` names all of a server's tools, and `Edit` all that write."""
    ours, theirs = rule.tool.lower(), tool.lower()
    wild = "*" in ours and fnmatchcase(theirs, ours)
    server = ours.count("__") == 1 and theirs.startswith(f"{ours}__")
    return wild or server or theirs in FAMILIES.get(ours, (ours,))


def covers(rule: Rule, tool: str, need: Need, root: str, widely: bool, arguments: Json | None = None) -> bool:
    named, specifier = names(rule, tool), rule.specifier
    if named and specifier in ("", "*"):
        return True
    key, colon, value = specifier.partition(":")
    prefix = need.kind == "run" and value == "*"
    if named and widely and colon and not prefix and arguments and key in arguments:  # Tool(parameter:value)
        given = arguments[key]
        if fits(value, str(given).lower() if isinstance(given, bool) else str(given)):
            return True
    spellings = (need.target, *need.aliases)
    if need.kind in ("read", "write"):
        family = rule.tool.lower()
        ours = family == "read" if need.kind == "read" else family in FAMILIES["edit"]
        unread = widely and family == "read" and bool(specifier)  # what may not be read may not be changed
        if not (ours or unread or (named and family != "bash")):
            return False
        if not specifier:
            return True
        matches = (path_matches(specifier, each, rule.base, root, widely=widely) for each in spellings)
        return any(matches) if widely else all(matches)
    if not named or need.kind == "unknown":
        return False
    if need.kind == "run":
        return any(fits(specifier, each) for each in (spellings if widely else spellings[:1]))
    return fits(specifier.lower().rstrip("."), need.target.lower().rstrip("."))


def grants(rule: Rule, tool: str, need: Need, line: str, root: str) -> bool:
    """Whether an allow rule settles this need. `line` is the command line that it is part of, if any."""
    if "*" in rule.tool and rule.tool.count("__") < 2:  # mcp__* would cover servers that are yet to come
        return False
    if line and names(rule, tool) and rule.specifier == literal(line):
        return not secret(need) or os.path.basename(need.target) in line  # not one that turned up later
    if secret(need) and (rule.tool != "Read" or rule.specifier in ("", "*")):
        return False  # only a rule about its path will do
    # To allow a command is to allow its arguments, but not its redirects.
    needs = [need, Need("run", need.by)] if need.by else [need]
    return any(covers(rule, tool, each, root, False) for each in needs)


def evadable(rules: list[Rule], tool: str, unknown: Need) -> Rule | None:
    """A rule that could be broken unseen: `git $x` might be `git push`, and `$x` might be anything."""
    for rule in rules:
        start, seen = rule.specifier.replace(":*", " *").partition("*")[0], unknown.target
        may_fit = seen.endswith(" ") and (start.startswith(seen) or seen.startswith(start))
        if names(rule, tool) and (seen == "*" or may_fit):
            return rule
        if seen == "/" and rule.tool in ("Read", "Edit", "Write"):
            return rule
    return None


def suggest(tool: str, access: Access, need: Need, root: str) -> list[Rule]:
    """The rule that "always" would add, if one can be written."""
    line = access.target.strip() if access.kind == "run" else ""
    if access.kind == "run" or need.target.startswith("domain:"):
        text = f"{tool}({literal(line or need.target)})"
    elif need.kind == "write" and inside(need.target, root) and not need.aliases:
        return [ANY_EDIT]
    elif need.kind in ("read", "write"):
        path = glob.escape(os.path.abspath(access.target).replace(os.sep, "/").lstrip("/"))
        text = f"{'Read' if need.kind == 'read' else 'Edit'}(//{path})"
    else:
        text = tool
    try:
        rule = parse_rule(text)
    except ValueError:
        return []
    return [rule] if grants(rule, tool, need, line, root) else []


def literal(text: str) -> str:
    return text.replace("*", r"\*")


def fits(pattern: str, text: str) -> bool:
    return any(fnmatchcase(text, each) for each in text_patterns(pattern))


@cache
def text_patterns(pattern: str) -> tuple[str, ...]:
    """Only * is special, unless written \\*. `ls *` and `ls:*` both match `ls` alone, and not `lsof`."""
    escaped = re.sub(r"\\\*|[?[]", lambda found: f"[{found[0][-1]}]", re.sub(r":\*$", " *", pattern))
    return escaped, escaped.removesuffix(" *")
