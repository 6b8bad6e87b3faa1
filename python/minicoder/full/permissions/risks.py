"""Two reasons to ask that no single need shows: what a call might reach, and what it would destroy."""

from minicoder.full.permissions.needs import Need, Reach, file_need
from minicoder.full.permissions.places import secret
from minicoder.full.permissions.rules import ANY_EDIT, covers, grants, names
from minicoder.full.permissions.undo import at_stake
from minicoder.permissions.rules import Rule
from minicoder.settings import Settings

EVERY_FILE = ("", "*", "**", "./**", "/**")
PATH_RULES = {"read": ("read",), "write": ("read", "edit", "write")}


def hidden_reach(need: Need, settings: Settings, root: str, *, secrets: bool) -> str:
    """How a command that is not understood could get past a rule, or to a secret. Nothing if it could not."""
    for reach in need.reaches:
        rules = [rule for rule in (*settings.deny, *settings.ask) if limits(rule, reach)]
        danger = first_danger(reach, rules, settings.allow, root, secrets=secrets and reach.kind == "read")
        if danger:
            what = f"`{need.target[:200]}`" if need.target else "the line"
            return f"{what} is not understood, and could reach {danger}"
    return ""


def limits(rule: Rule, reach: Reach) -> bool:
    if reach.kind == "write" and rule.tool.lower() == "read" and not rule.specifier:
        return False
    return rule.tool.lower() in PATH_RULES[reach.kind]


def first_danger(reach: Reach, rules: list[Rule], allow: list[Rule], root: str, *, secrets: bool) -> str:
    if rules and reach.unbounded:
        return f"what the rule {rules[0]} covers"
    if not rules and not secrets:
        return ""
    files = reach.files()
    if files is None:
        return "more files than can be checked"
    for file in files:
        need = file_need(reach.kind, file)
        for rule in rules:
            if covers(rule, "Bash", need, root, widely=True):
                return f"{need.target}, which the rule {rule} covers"
        if secrets and secret(need) and not any(grants(rule, "Bash", need, root) for rule in allow):
            return f"{need.target}, which may hold secrets"
    return ""


def unapproved_loss(tool: str, needs: list[Need], allow: list[Rule], root: str) -> bool:
    """Whether the call changes something that is there now, with no rule for that command or path."""
    for need in needs:
        if not at_stake(need):
            continue
        specific = [rule for rule in allow if not counts_on_undo(rule, tool, need)]
        if not any(grants(rule, tool, need, root) for rule in specific):
            return True
    return False


def counts_on_undo(rule: Rule, tool: str, need: Need) -> bool:
    """Leave to edit the whole project is given in the belief that any edit can be taken back."""
    if rule == ANY_EDIT:
        return True
    return bool(need.line) and not names(rule, tool) and rule.specifier in EVERY_FILE
