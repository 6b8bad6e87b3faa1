"""Rules, lists and hooks that name a tool which does not exist, and so do nothing."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from minicoder.full.agents.definitions import tool_names
from minicoder.full.agents.subagent import is_among
from minicoder.full.app.project import Project
from minicoder.full.common.unused import Unused
from minicoder.full.config.rule_text import parse_allowed
from minicoder.full.hooks.dispatch import NOTEBOOK_EDIT
from minicoder.full.hooks.section import TOOL_EVENTS
from minicoder.full.permissions.rules import names
from minicoder.full.skills.invoke import disallowed_tools

BUILT_IN_TOOLS = (
    *("Read", "Write", "Edit", "Bash", "Grep", "Glob", "SearchCode", "WebFetch", "WebSearch", "Memory"),
    *("Agent", "TodoWrite", "Skill", "TaskOutput", "TaskStop", "AskUserQuestion", "ExitPlanMode"),
)


def unknown_tools(project: Project) -> Iterator[Unused]:
    tools = [*BUILT_IN_TOOLS, *(tool.name for tool in (*project.custom, *project.servers.tools))]
    yield from in_lists(project, tools)
    yield from in_rules(project, [*tools, NOTEBOOK_EDIT])
    yield from in_hooks(project, [*tools, NOTEBOOK_EDIT])


def in_lists(project: Project, tools: list[str]) -> Iterator[Unused]:
    chosen = tool_names(list(project.options.tools or ()))
    lists: list[tuple[Path | str, Iterable[str]]] = []
    if chosen != ("default",):
        lists.append(("--tools", chosen))
    for spec in project.specs:
        lists.append((spec.path or f"the agent {spec.name}", [*(spec.tools or ()), *spec.disallowed]))
    for source, listed in lists:
        for name in listed:
            if not any(is_among(tool, [name]) for tool in tools):
                yield Unused(source, f"{name}: {no_such(name, tools)}", urgent=source == "--tools")


def in_rules(project: Project, tools: list[str]) -> Iterator[Unused]:
    for source, kind, written in written_rules(project):
        rules, _ = parse_allowed(written)
        for rule in rules:
            if any(names(rule, tool) for tool in tools):
                continue
            # A rule for a server that only other projects have is no slip.
            lost_guard = kind != "allow" and not rule.tool.startswith("mcp__")
            yield Unused(source, f"the {kind} rule {rule}: {no_such(rule.tool, tools)}", urgent=lost_guard)


def written_rules(project: Project) -> Iterator[tuple[Path | str, str, str]]:
    """Where each is from, what kind it is, and its text, which may hold several."""
    for path, file in project.settings.found.items():
        rules = file.permissions
        for kind, texts in {"allow": rules.allow, "ask": rules.ask, "deny": rules.deny}.items():
            for text in texts:
                yield path, kind, text
    yield "--allowedTools", "allow", " ".join(project.options.allowed_tools)
    yield "--disallowedTools", "deny", " ".join(project.options.disallowed_tools)
    for skill in project.skills.values():
        yield skill.path, "allow", skill.field("allowed-tools")
        yield skill.path, "deny", disallowed_tools(skill)


def in_hooks(project: Project, tools: list[str]) -> Iterator[Unused]:
    hooks = list(project.hooks)
    for more in (*project.skill_hooks.values(), *project.agent_hooks.values()):
        hooks += more
    for hook in hooks:
        if hook.event in TOOL_EVENTS and not any(hook.covers(tool) for tool in tools):
            words = f"the {hook.event} hook for {hook.matcher}: {no_such(hook.matcher, tools)}"
            yield Unused(Path(hook.source), words)


def no_such(name: str, tools: list[str]) -> str:
    if name.startswith("mcp__"):
        return "no connected MCP server has such a tool"
    nearest = get_close_matches(name, tools, n=1, cutoff=0.7)
    if nearest:
        return f"there is no such tool; the nearest is {nearest[0]}"
    return "there is no such tool"
