"""How a rule is spelled, in all the ways that people write one. What it matches is not known here."""

import re
from pathlib import Path

from minicoder.permissions.rules import Rule

RULE = re.compile(r"([\w*.-]+)(?:\(([^\0]+)\))?", re.ASCII)
TWO_RULES = re.compile(r"[^(]*\)[\s,]*[A-Z]\w*\(")  # the middle of `Bash(rm *), Read(x)`
LISTED_RULE = re.compile(
    r"""[^\s,(]+\(.*?\)(?=[\s,]|$)  # with a specifier, which may hold spaces and commas
      | [^\s,]+                     # or without one
    """,
    re.VERBOSE,
)


def agent_name(written: str) -> str:
    return written.lower().removesuffix("-purpose")  # general-purpose is general


def parse_rule(text: str, base: Path | None = None) -> Rule:
    found = RULE.fullmatch(text.strip().replace("\xa0", " "))  # as pasted from a web page
    tool, specifier = found.groups("") if found else ("", "")
    if not tool or specifier.isspace() or TWO_RULES.match(specifier):
        raise ValueError(f"{text!r} is not a rule. Write one Tool or Tool(specifier), such as Bash(ls *)")
    specifier = specifier.strip()
    if tool == "Task":
        tool = "Agent"
    if tool == "Agent" and ":" not in specifier:
        specifier = agent_name(specifier)
    return Rule(tool, specifier, base)


def parse_rules(text: str) -> list[Rule]:
    """Several rules, as on a command line: `Read, Bash(git log *) Edit`."""
    return [parse_rule(each) for each in LISTED_RULE.findall(text)]


def is_rule(text: str) -> bool:
    try:
        parse_rule(text)
    except ValueError:
        return False
    return True


def parse_allowed(text: str) -> tuple[list[Rule], list[str]]:
    """The allow rules in a list, and the malformed ones. To skip those only takes rights away."""
    written = LISTED_RULE.findall(text)
    malformed = [each for each in written if not is_rule(each)]
    if any("(" in each or ")" in each for each in malformed):
        return [], [text]  # where one rule ends is unclear: `Bash (ls)` must not allow all of Bash
    return [parse_rule(each) for each in written if each not in malformed], malformed


def about_malformed(texts: list[str]) -> str:
    listed = ", ".join(repr(text) for text in texts)
    return f"skipped {listed}: write an allow rule as Tool or Tool(specifier), such as Bash(ls *)"
