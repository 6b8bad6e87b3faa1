"""A skill's `allowed-tools`, as the rules that they come to."""

from dataclasses import replace
from pathlib import Path

from minicoder.full.app.claude_folders import is_personal, project_dir
from minicoder.full.app.inherited import absolute
from minicoder.full.config.rule_text import parse_allowed
from minicoder.full.config.settings import MANAGED_RULES_ONLY, UNTRUSTED, Settings
from minicoder.full.permissions.rules import literal
from minicoder.full.skills.listing import Skill
from minicoder.full.skills.template import folders
from minicoder.permissions.rules import Rule


def why_no_grants(skill: Skill, settings: Settings) -> str:
    if settings.managed_rules_only:
        return MANAGED_RULES_ONLY
    if not settings.trusted and not is_personal(skill.path):
        return UNTRUSTED
    return ""


def grants_of(skill: Skill, written: str, root: Path) -> list[Rule]:
    folder = project_dir(root, skill.path)
    rules, _ = parse_allowed(written)
    grants = []
    for rule in rules:
        if rule.tool == "Bash":
            for placeholder, path in folders(skill.path.parent, folder).items():
                rule = replace(rule, specifier=rule.specifier.replace(placeholder, literal(path)))
        elif folder != root:
            rule = absolute(rule, folder)
        grants.append(rule)
    return grants
