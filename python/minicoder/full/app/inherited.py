"""Starting in a subfolder must not shed the guards of the repository around it."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from minicoder.full.common.unused import Unused
from minicoder.full.config.preferences import Preferences
from minicoder.full.config.rule_text import parse_rule
from minicoder.full.config.settings import HOOKS_OFF, UNTRUSTED, Settings
from minicoder.full.config.settings_file import read_file
from minicoder.full.config.unused_keys import keys_lost
from minicoder.full.hooks.section import Hook
from minicoder.full.permissions.trust import files_above
from minicoder.permissions.rules import Rule

PATH_TOOLS = ("Read", "Edit", "Write", "Grep", "Glob")


def inherit(settings: Settings, root: Path, left_out: Sequence[Path] = ()) -> None:
    """Add the limits and the hooks of the folders above. What they grant stays there."""
    sections = []
    found = {}
    hooks_off = False
    for path in files_above(root):
        if path in left_out:
            continue
        file = read_file(path, Preferences, settings.unused.append)
        if not file:
            continue
        folder = path.parent.parent
        settings.deny += anchored(file.permissions.deny, folder)
        settings.ask += anchored(file.permissions.ask, folder)
        limits = file.limits()
        settings.files.append(limits)
        found[path] = limits
        lost = [key for key in keys_lost(file, limits) if key not in ("hooks", "disableAllHooks")]
        if file.permissions.default_mode == "plan":
            lost.append("permissions.defaultMode")
        if lost:
            settings.unused.append(Unused(path, f"{', '.join(lost)}: only for a start in {folder}"))
        if file.hooks:
            sections.append((file.hooks, path))
        if file.disable_all_hooks is not None:
            hooks_off = file.disable_all_hooks
    settings.found = found | settings.found
    if hooks_off or settings.managed_hooks_only:
        settings.unused += [Unused(path, f"hooks: {HOOKS_OFF}") for _, path in sections]
    elif settings.trusted:
        settings.hooks = [*sections, *settings.hooks]
    else:
        settings.held_back += [f"{path}: hooks" for _, path in sections]
        settings.unused += [Unused(path, f"hooks: {UNTRUSTED}") for _, path in sections]


def anchored(texts: list[str], folder: Path) -> list[Rule]:
    """A rule about a relative path goes on covering that path in the folder that it was written for."""
    rules = []
    for text in texts:
        rule = parse_rule(text, folder)
        rules.append(rule)
        if rule.tool in PATH_TOOLS and rule.specifier[:1] not in ("", "/", "~"):
            rules.append(replace(rule, specifier=f"/{rule.specifier.removeprefix('./')}"))
    return rules


def anchored_hook(hook: Hook, folder: Path) -> Hook:
    """It runs in the folder that it was written for, and the path in its `if` starts there."""
    condition = hook.action.rule
    if condition:
        condition = str(absolute(parse_rule(condition), folder))
    return replace(hook, action=hook.action.model_copy(update={"folder": folder, "rule": condition}))


def absolute(rule: Rule, folder: Path) -> Rule:
    if rule.tool not in PATH_TOOLS or not starts_at_project(rule.specifier):
        return rule
    top = glob.escape(folder.as_posix()).lstrip("/")
    return replace(rule, specifier=f"//{top}/{rule.specifier.removeprefix('./').lstrip('/')}")


def starts_at_project(pattern: str) -> bool:
    if pattern.startswith(("//", "~")):
        return False
    if pattern.startswith("./"):
        return True
    return "/" in pattern.removesuffix("/**").rstrip("/")  # a bare name matches at any depth
