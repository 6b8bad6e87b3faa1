"""A wider "always" for a project's everyday commands, whose arguments differ from one call to the next."""

from minicoder.full.config.settings import Rule
from minicoder.full.permissions.policy import Allow, Policy
from minicoder.full.permissions.routine import ROUTINE
from minicoder.full.permissions.rules import grants
from minicoder.tool import Access, Call


def widely(policy: Policy, tool: str, access: Access) -> list[Rule]:
    """A rule for each routine command, if those would settle the call. Otherwise, the usual one."""
    call, needs = Call("", tool, {}), policy.needs(access)
    doubts = [need for need in needs if not isinstance(policy.judge(tool, need, policy.mode, call), Allow)]
    if not doubts and access.kind == "write":  # asked since it cannot be undone, which no "always" changes
        return []
    found = [ROUTINE.match(need.target) for need in doubts if need.kind == "run"]
    rules = list(dict.fromkeys(Rule(tool, f"{each[0]} *") for each in found if each))
    settled = all(any(grants(rule, tool, need, "", policy.root) for rule in rules) for need in doubts)
    return rules if rules and settled else policy.suggest(tool, access)
