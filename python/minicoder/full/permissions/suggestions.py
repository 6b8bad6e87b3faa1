"""The rules that the answer Always would add."""

import glob
import os
from dataclasses import replace

from minicoder.full.config.rule_text import parse_rule
from minicoder.full.permissions.needs import Need
from minicoder.full.permissions.places import inside
from minicoder.full.permissions.policy import Policy
from minicoder.full.permissions.routine import ROUTINE
from minicoder.full.permissions.rules import ANY_EDIT, grants, literal
from minicoder.permissions.policy import Verdict
from minicoder.permissions.rules import Rule
from minicoder.tool import Access, Call


def suggest(policy: Policy, tool: str, access: Access) -> list[Rule]:
    """A rule for each routine command, if those would settle the call. Otherwise, one for this call."""
    call = Call("", tool, {})
    needs = policy.direct_needs(access)
    doubts = [need for need in needs if policy.judge_alone(call, need, policy.mode).verdict != Verdict.ALLOW]
    if not doubts and access.kind == "write":  # asked since it cannot be undone, which no Always changes
        return []
    if access.kind == "run":
        access = Access("run", policy.whole_line(access))
    return routine_rules(tool, doubts, policy.folder) or exact_rules(tool, access, needs[0], policy.folder)


def routine_rules(tool: str, doubts: list[Need], root: str) -> list[Rule]:
    """The arguments of a project's everyday commands differ from one call to the next."""
    rules = []
    for need in doubts:
        routine = ROUTINE.match(need.target)
        if routine and need.kind == "run":
            rules.append(Rule(tool, f"{routine[0]} *"))
    rules = list(dict.fromkeys(rules))
    for need in doubts:
        if not any(grants(rule, tool, need, root) for rule in rules):
            return []
    return rules


def exact_rules(tool: str, access: Access, need: Need, root: str) -> list[Rule]:
    """One rule, or none if it cannot be written."""
    if access.kind == "run":
        need = replace(need, line=access.target.strip())
        text = f"{tool}({literal(need.line)})"
    elif need.target.startswith("domain:"):
        text = f"{tool}({literal(need.target)})"
    elif need.kind == "write" and inside(need.target, root) and not need.aliases:
        return [ANY_EDIT]
    elif need.kind in ("read", "write"):
        family = "Read" if need.kind == "read" else "Edit"
        path = os.path.abspath(access.target).replace(os.sep, "/").lstrip("/")
        text = f"{family}(//{glob.escape(path)})"
    else:
        text = tool
    try:
        rule = parse_rule(text)
    except ValueError:
        return []
    return [rule] if grants(rule, tool, need, root) else []
