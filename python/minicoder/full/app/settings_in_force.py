"""The settings that count: the files, as far as the folder is trusted, and the command line on top."""

from collections.abc import Callable, Mapping
from pathlib import Path

from minicoder.full.app.hook_sources import require_guards
from minicoder.full.app.inherited import inherit
from minicoder.full.config.preferences import Preferences, check_mode
from minicoder.full.config.rule_text import parse_rules
from minicoder.full.config.settings import Settings, load_settings
from minicoder.full.permissions.trust import ask_trust
from minicoder.full.skills.listing import Skill
from minicoder.instructions import user_folder
from minicoder.options import Options
from minicoder.question import Ask
from minicoder.transcript import state_folder


async def is_trusted(root: Path, options: Options, skills: Mapping[str, Skill], ask: Ask) -> bool:
    if options.bare and options.trust_project:
        raise ValueError("--bare leaves out what --trust-project switches on. Choose one.")
    if options.bare or options.trust_project:
        return options.trust_project
    wishes = []
    for name, skill in skills.items():
        for key in ("allowed-tools", "hooks"):
            if skill.fields.get(key) and not skill.path.is_relative_to(user_folder()):
                wishes.append(f"/{name}: {key} {skill.fields[key]}")
    return await ask_trust(root, state_folder(), ask, wishes)


def settings_in_force(
    root: Path, options: Options, warn: Callable[[str], None], *, trusted: bool
) -> Settings:
    settings = read_files(root, options, trusted=trusted)
    if settings.held_back:
        require_guards(settings, read_files(root, options, trusted=True), root)
    add_command_line(settings, options, warn)
    check_mode(settings, settings.mode)
    for warning in settings.warnings:
        warn(warning)
    if settings.held_back:
        warn("This folder is not trusted, so only its deny and ask rules apply. See --trust-project.")
    return settings


def read_files(root: Path, options: Options, *, trusted: bool) -> Settings:
    settings = load_settings(root, trusted, state_folder(), options.settings, Preferences, bare=options.bare)
    if not options.bare:
        inherit(settings, root)
    return settings


def add_command_line(settings: Settings, options: Options, warn: Callable[[str], None]) -> None:
    allowed = parse_rules(" ".join(options.allowed_tools))
    if not settings.managed_rules_only:
        settings.allow += allowed
    elif allowed:
        warn("Ignored --allowedTools: the managed settings have allowManagedPermissionRulesOnly.")
    settings.deny += parse_rules(" ".join(options.disallowed_tools))
    for given in options.add_dir:
        folder = given.expanduser().resolve()
        if not folder.is_dir():
            raise ValueError(f"--add-dir: {folder} is not a folder.")
        settings.directories.append(folder)
    settings.mode = options.permission_mode or settings.mode
