"""/status: what is in force, where it came from, and all that was found and is not used."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from minicoder.full.app.claude_folders import project_folders
from minicoder.full.app.project import Project
from minicoder.full.app.skill_grants import why_no_grants
from minicoder.full.app.unknown_tools import unknown_tools
from minicoder.full.common.unused import Unused
from minicoder.full.config.locations import project_files, user_file
from minicoder.full.config.rule_text import parse_rule
from minicoder.full.config.settings import UNTRUSTED
from minicoder.full.permissions.rules import too_wide_to_grant
from minicoder.full.providers.choose import plain
from minicoder.full.skills.unused_fields import unused_fields

VARIABLES = ("MINICODER_", "ANTHROPIC_", "OPENAI_", "CLAUDE_CONFIG_DIR")  # by how their names start


def describe(project: Project, built_in: Collection[str], bash_folder: Path) -> str:
    models = project.models
    lines = [
        f"Model:  {models.name}, with a window of {models.window:,} tokens",
        f"Mode:   {project.policy.mode}",
        f"Folder: {project.root} ({trust_in(project)})",
        *(f"        {folder}" for folder in project.settings.directories),
    ]
    if bash_folder != project.root:
        lines.append(f"Bash:   in {bash_folder}")
    lines += ["", "Settings come from:"]
    for kind, source in sources(project):
        lines.append(f"  {kind:<13}{source}")
    lines += ["", *by_source(all_unused(project, built_in), project.root)]
    return "\n".join(lines)


def announce_unused(project: Project, built_in: Collection[str]) -> None:
    found = all_unused(project, built_in)
    for unused in found:
        if unused.urgent:
            project.warn(str(unused))
    if found:
        project.tell("Some of your set-up is not used. /status lists what, and why.")


def trust_in(project: Project) -> str:
    if project.options.bare:
        return "--bare leaves out its set-up"
    return "trusted" if project.settings.trusted else "not trusted"


def sources(project: Project) -> Iterator[tuple[str, str]]:
    """The settings files come first, from the strongest to the weakest."""
    root = project.root
    settings = project.settings
    shared, local = project_files(root)
    kinds = {shared: "project", local: "local", user_file(): "user", settings.answers: "Always"}
    kinds[project.options.settings] = "--settings"
    kinds |= dict.fromkeys(settings.managed, "managed")
    for path in reversed(settings.found):
        yield kinds.get(path, "repository"), short(path, root)
    if not settings.found:
        yield "defaults", "there is no settings file"
    options = project.options
    server_lists = list(options.mcp_config)
    if "user" in options.setting_sources and not options.strict_mcp_config:
        server_lists.append(Path.home() / ".claude.json")
    if settings.trusted and not options.strict_mcp_config:
        server_lists.append(root / ".mcp.json")
    for path in server_lists:
        if path.exists():
            yield "MCP servers", short(path, root)
    names = sorted(name for name in os.environ if name.startswith(VARIABLES))
    if names:
        yield "environment", ", ".join(names)  # never their values


def all_unused(project: Project, built_in: Collection[str]) -> list[Unused]:
    found = [*project.notices.unused, *unused_in_skills(project, built_in), *unused_servers(project)]
    found += unused_allow_rules(project)
    found += unknown_tools(project)
    for spec in project.specs:
        if spec.path and spec.model:
            found += unused_model(project, spec.model, spec.path)
    return list(dict.fromkeys(found))


def unused_allow_rules(project: Project) -> Iterator[Unused]:
    for path, file in project.settings.found.items():
        for text in file.permissions.allow:
            if too_wide_to_grant(parse_rule(text)):
                yield Unused(path, f"the allow rule {text}: it must name a tool, or an MCP server")


def unused_in_skills(project: Project, built_in: Collection[str]) -> Iterator[Unused]:
    for name, skill in project.skills.items():
        if name in built_in:
            yield Unused(skill.path, f"/{name}: hidden by the built-in command; rename it")
        for words in unused_fields(skill):
            yield Unused(skill.path, words)
        why = why_no_grants(skill, project.settings)
        if why and skill.field("allowed-tools"):
            yield Unused(skill.path, f"allowed-tools: {why}")
        if skill.model:
            yield from unused_model(project, skill.model, skill.path)


def unused_model(project: Project, name: str, path: Path) -> Iterator[Unused]:
    models = project.models
    if name not in ("light", "haiku") and models.meant_by(name) != (plain(name) or models.name):
        yield Unused(path, f"model: {models.name} stands in for {name}")


def unused_servers(project: Project) -> Iterator[Unused]:
    if project.options.bare:
        return
    for claude_folder in project_folders(project.root):
        folder = claude_folder.parent
        path = folder / ".mcp.json"
        if not path.exists():
            continue
        if folder != project.root:
            yield Unused(path, f"its servers: only for a start in {folder}")
        elif not project.settings.trusted:
            yield Unused(path, f"its servers: {UNTRUSTED}")


def by_source(unused: list[Unused], root: Path) -> list[str]:
    if not unused:
        return ["All that was found is used."]
    groups: dict[str, list[str]] = {}
    for each in unused:
        source = short(each.source, root) if isinstance(each.source, Path) else each.source
        groups.setdefault(source, []).append(" ".join(each.words.split()))
    lines = ["Found, and not used:"]
    for source in sorted(groups):
        lines.append(f"  {source}")
        lines += [f"    {words}" for words in groups[source]]
    return lines


def short(path: Path, root: Path) -> str:
    if path.is_relative_to(root):
        return str(path.relative_to(root))
    if path.is_relative_to(Path.home()):
        return str("~" / path.relative_to(Path.home()))
    return str(path)
