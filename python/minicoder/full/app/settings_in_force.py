"""The settings that count: the files, as far as the folder is trusted, and the command line on top."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from minicoder.full.agents.subagent import Spec
from minicoder.full.app.claude_folders import is_personal
from minicoder.full.app.hook_sources import require_guards
from minicoder.full.app.inherited import inherit
from minicoder.full.app.notices import Notices
from minicoder.full.app.setting_sources import settings_left_out
from minicoder.full.common.unused import Unused
from minicoder.full.config.preferences import Preferences, check_mode
from minicoder.full.config.rule_text import about_malformed, parse_allowed, parse_rules
from minicoder.full.config.settings import MANAGED_RULES_ONLY, Settings, load_settings
from minicoder.full.permissions.trust import ask_trust
from minicoder.full.skills.listing import Skill
from minicoder.options import Options
from minicoder.question import Ask
from minicoder.transcript import state_folder


async def is_trusted(
    root: Path, options: Options, skills: Mapping[str, Skill], specs: Sequence[Spec], ask: Ask
) -> bool:
    if options.bare and options.trust_project:
        raise ValueError("--bare leaves out what --trust-project switches on. Choose one.")
    if options.bare or options.trust_project:
        return options.trust_project
    wishes = []
    for name, skill in skills.items():
        for key in ("allowed-tools", "hooks"):
            if skill.fields.get(key) and not is_personal(skill.path):
                wishes.append(f"/{name}: {key} {skill.fields[key]}")
    for spec in specs:
        if spec.hooks and spec.path and not is_personal(spec.path):
            wishes.append(f"agent {spec.name}: hooks {spec.hooks}")
    return await ask_trust(root, state_folder(), ask, wishes)


def settings_in_force(root: Path, options: Options, notices: Notices, *, trusted: bool) -> Settings:
    settings = read_files(root, options, trusted=trusted)
    if settings.held_back:
        require_guards(settings, read_files(root, options, trusted=True), root)
    add_command_line(settings, options)
    check_mode(settings, settings.mode)
    for unused in settings.unused:
        notices.report(unused)
    if settings.held_back:
        notices.warn("This folder is not trusted, so only its deny and ask rules apply. See --trust-project.")
    return settings


def read_files(root: Path, options: Options, *, trusted: bool) -> Settings:
    left_out = settings_left_out(root, options)
    settings = load_settings(
        root, trusted, state_folder(), options.settings, Preferences, bare=options.bare, left_out=left_out
    )
    if not options.bare:
        inherit(settings, root, left_out)
    return settings


def add_command_line(settings: Settings, options: Options) -> None:
    allowed, malformed = parse_allowed(" ".join(options.allowed_tools))
    if malformed:
        settings.unused.append(Unused("--allowedTools", about_malformed(malformed), urgent=True))
    if not settings.managed_rules_only:
        settings.allow += allowed
    elif allowed:
        settings.unused.append(Unused("--allowedTools", f"ignored: {MANAGED_RULES_ONLY}", urgent=True))
    settings.deny += parse_rules(" ".join(options.disallowed_tools))
    for given in options.add_dir:
        folder = given.expanduser().resolve()
        if not folder.is_dir():
            raise ValueError(f"--add-dir: {folder} is not a folder.")
        settings.directories.append(folder)
    settings.mode = options.permission_mode or settings.mode
