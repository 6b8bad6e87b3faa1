"""Which hooks the settings, skills and agents bring, and whether it is safe to go on without some."""

import re
from dataclasses import replace
from pathlib import Path

from minicoder.full.agents.subagent import Spec
from minicoder.full.app.claude_folders import is_personal, project_dir
from minicoder.full.app.inherited import anchored_hook
from minicoder.full.common.unused import Report, Unused, left_out, unreported
from minicoder.full.config.settings import HOOKS_OFF, UNTRUSTED, Settings
from minicoder.full.hooks.section import TOOL_EVENTS, Hook, read_hooks
from minicoder.full.hooks.unused_parts import unused_parts
from minicoder.full.permissions.trust import files_above
from minicoder.full.skills.listing import Skill

AGENT_EVENTS = (*TOOL_EVENTS, "SubagentStop", "PreCompact")  # all that can happen to a sub-agent


def hooks_in_force(settings: Settings, root: Path, report: Report) -> list[Hook]:
    hooks = []
    for section, path in settings.hooks:
        if settings.disable_all_hooks:
            report(Unused(path, f"hooks: {HOOKS_OFF}"))
        elif path in files_above(root):
            hooks += [anchored_hook(hook, path.parent.parent) for hook in read_aloud(section, path, report)]
        else:
            hooks += read_aloud(section, path, report)
    return hooks


def hooks_of_skills(
    skills: dict[str, Skill], settings: Settings, root: Path, report: Report
) -> dict[str, list[Hook]]:
    """By the skill's name. A skill whose hooks are malformed is missing, and so cannot be used."""
    hooks = {}
    for name, skill in skills.items():
        try:
            hooks[name] = hooks_in_header(skill.fields.get("hooks"), skill.path, root, report)
        except ValueError as error:
            report(replace(left_out(skill.path, error), urgent=True))
            continue
        if skill.field("context") == "fork":
            hooks[name] = for_agent(hooks[name], "", skill.path, report)
        may_go_ahead(hooks[name], skill.path, settings, report)
    return hooks


def hooks_of_agents(
    specs: list[Spec], settings: Settings, root: Path, report: Report
) -> dict[str, list[Hook]]:
    """By the agent's name. An agent is missing if it would have to run without a guard of its own."""
    hooks: dict[str, list[Hook]] = {}
    for spec in specs:
        if not spec.path or not spec.hooks:
            hooks[spec.name] = []
            continue
        try:
            found = hooks_in_header(spec.hooks, spec.path, root, report)
        except ValueError as error:
            report(replace(left_out(spec.path, error), urgent=True))
            continue
        found = for_agent(found, f"^{re.escape(spec.name)}$", spec.path, report)
        if may_go_ahead(found, spec.path, settings, report):
            hooks[spec.name] = [] if why_off(spec.path, settings) else found
    return hooks


def for_agent(hooks: list[Hook], matcher: str, path: Path, report: Report) -> list[Hook]:
    """Those that a sub-agent can set off. Stop means its own end, and `matcher` picks it out."""
    kept = []
    for hook in hooks:
        if hook.event == "Stop":
            kept.append(replace(hook, event="SubagentStop", matcher=matcher))
        elif hook.event in AGENT_EVENTS:
            kept.append(hook)
        else:
            words = f"the hooks for {hook.event} never run: a sub-agent has no such event"
            report(Unused(path, words, urgent=hook.can_block()))
    return kept


def why_off(path: Path, settings: Settings) -> str:
    """Why the hooks in a skill's or an agent's file may not run, if they may not."""
    if settings.managed_hooks_only:
        return HOOKS_OFF
    if not settings.trusted and not is_personal(path):
        return UNTRUSTED
    return ""


def may_go_ahead(hooks: list[Hook], path: Path, settings: Settings, report: Report) -> bool:
    """Whether the skill or the agent that has these hooks can be used."""
    why = why_off(path, settings)
    if not hooks or not why:
        return True
    if any(hook.can_block() for hook in hooks):
        report(Unused(path, f"the whole file: hooks guard it, and {why}"))
        return False
    report(Unused(path, f"hooks: {why}"))
    return True


def hooks_in_header(section: object, path: Path, root: Path, report: Report) -> list[Hook]:
    hooks = read_aloud(section, path, report)
    if hooks and project_dir(root, path) != root:
        return [anchored_hook(hook, project_dir(root, path)) for hook in hooks]
    return hooks


def read_aloud(section: object, path: Path, report: Report) -> list[Hook]:
    hooks = read_hooks(section, path)
    if isinstance(section, dict):
        for unused in unused_parts(section, path):
            report(unused)
    return hooks


def require_guards(untrusted: Settings, trusted: Settings, root: Path) -> None:
    """Without trust, a project's hooks cannot run. Nor can the agent, if one of them might block it."""
    running = hooks_in_force(untrusted, root, unreported)
    for hook in hooks_in_force(trusted, root, unreported):
        if hook.can_block() and hook not in running:
            raise ValueError(
                f"{hook.source} guards this project with a {hook.event} hook, which cannot run "
                "because the project is not trusted. Pass --trust-project to run it, "
                "or --bare to work with none of the project's set-up."
            )
