"""Which hooks the settings and the skills bring, and whether it is safe to start without some of them."""

from collections.abc import Callable
from pathlib import Path

from minicoder.full.app.inherited import anchored_hook
from minicoder.full.config.settings import Settings
from minicoder.full.hooks.section import EVENTS, Hook, read_hooks
from minicoder.full.permissions.trust import files_above
from minicoder.full.skills.listing import Skill
from minicoder.messages import Json


def hooks_in_force(settings: Settings, root: Path, warn: Callable[[str], None]) -> list[Hook]:
    if settings.disable_all_hooks:
        return []
    hooks = []
    for section, path in settings.hooks:
        found = read_aloud(section, path, warn)
        if path in files_above(root):
            found = [anchored_hook(hook, path.parent.parent) for hook in found]
        hooks += found
    return hooks


def hooks_of_skills(skills: dict[str, Skill], warn: Callable[[str], None]) -> dict[str, list[Hook]]:
    """By the skill's name. A skill whose hooks are malformed is missing, and so cannot be used."""
    hooks = {}
    for name, skill in skills.items():
        try:
            hooks[name] = read_aloud(skill.fields.get("hooks") or {}, skill.path, warn)
        except ValueError as error:
            warn(f"/{name} cannot be used. {error}")
    return hooks


def read_aloud(section: Json, path: Path, warn: Callable[[str], None]) -> list[Hook]:
    if isinstance(section, dict) and not all(isinstance(event, str) for event in section):  # YAML allows it
        raise ValueError(f"{path}: hooks must be an object, with events for keys.")
    hooks = read_hooks(section, path)
    unknown = [event for event in section if event not in EVENTS and section[event]]
    if unknown:
        warn(f"{path}: the hooks for {', '.join(unknown)} never run, as Minicoder has no such event.")
    return hooks


def require_guards(untrusted: Settings, trusted: Settings, root: Path) -> None:
    """Without trust, a project's hooks cannot run. Nor can the agent, if one of them might block it."""
    running = hooks_in_force(untrusted, root, lambda _: None)
    for hook in hooks_in_force(trusted, root, lambda _: None):
        if hook.can_block() and hook not in running:
            raise ValueError(
                f"{hook.source} guards this project with a {hook.event} hook, which cannot run "
                "because the project is not trusted. Pass --trust-project to run it, "
                "or --bare to work with none of the project's set-up."
            )
