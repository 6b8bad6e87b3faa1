"""Merge the settings files into the book's Settings, and the further fields that the full agent has."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from minicoder import settings as book
from minicoder.full.common.unused import Unused
from minicoder.full.config.locations import (
    managed_files,
    managed_folder,
    project_file,
    project_files,
    user_file,
)
from minicoder.full.config.rule_text import parse_rule
from minicoder.full.config.settings_file import File, read_file
from minicoder.full.config.unused_keys import MANAGED_ONLY, keys_lost, keys_set
from minicoder.messages import Json

UNTRUSTED = "the project is not trusted"
HOOKS_OFF = "disableAllHooks or allowManagedHooksOnly has them off"
MANAGED_RULES_ONLY = "the managed settings have allowManagedPermissionRulesOnly"


@dataclass(kw_only=True)
class Settings(book.Settings):
    trusted: bool = False
    directories: list[Path] = field(default_factory=list)
    # Unlike the book's, each section comes with the file that it is from.
    hooks: list[tuple[Json, Path]] = field(default_factory=list)  # type: ignore[assignment]
    disable_all_hooks: bool = False  # the managed ones too
    managed_hooks_only: bool = False
    managed_rules_only: bool = False  # no other allow rule counts
    managed: dict[Path, File] = field(default_factory=dict)  # what an administrator wrote
    files: list[File] = field(default_factory=list)  # what counts of each, the weakest first
    held_back: list[str] = field(default_factory=list)  # what trusting the folder would switch on
    unused: list[Unused] = field(default_factory=list)
    found: dict[Path, File] = field(default_factory=dict)  # the files that were read, the weakest first
    sources: list[Path] = field(default_factory=list)  # whoever can write here can change the rules
    answers: Path | None = None  # where "always" answers are kept


def load_settings(
    root: Path,
    trusted: bool,
    state: Path | None = None,
    extra: Path | None = None,
    shape: type[File] = File,
    *,
    bare: bool = False,  # leave out the project's files
    left_out: Sequence[Path] = (),
) -> Settings:
    """Raises ValueError for a slip that could cost a guard: running without it would be worse."""
    if extra and not extra.exists():
        raise ValueError(f"{extra} does not exist.")
    user = user_file()
    managed = managed_files()
    project = [] if bare else project_files(root)
    answers = project_file(state, root, "allowed.json") if state else None
    paths = [path for path in dict.fromkeys((answers, user, *project, extra, *managed)) if path]
    settings = Settings(trusted=trusted, answers=answers, sources=[*paths, managed_folder()])
    if state:
        settings.sources.append(state)
    for path in paths:  # the weakest first
        if path in left_out:
            continue
        file = read_file(path, shape, settings.unused.append)
        if not file:
            continue
        if path in project and path not in (user, extra):
            file = restrict(file, path, settings)
        if path in managed:
            settings.managed[path] = file
        else:
            report_managed_keys(file, path, settings)
        settings.found[path] = file
        merge(settings, file, path, root, base=user.parent if path == user else None)
    put_managed_first(settings)
    return settings


def report_managed_keys(file: File, path: Path, settings: Settings) -> None:
    for key in keys_set(file):
        if key in MANAGED_ONLY:
            settings.unused.append(Unused(path, f"{key}: it counts only in a managed file", urgent=True))


def put_managed_first(settings: Settings) -> None:
    """Nobody else can switch off an administrator's hooks, or grant what they keep to themselves."""
    files = settings.managed.values()
    if settings.disable_all_hooks or any(file.allow_managed_hooks_only for file in files):
        settings.managed_hooks_only = True
        for _, path in settings.hooks:
            if path not in settings.managed:
                settings.unused.append(Unused(path, f"hooks: {HOOKS_OFF}"))
        settings.hooks = [(section, path) for section, path in settings.hooks if path in settings.managed]
    if not any(file.disable_all_hooks for file in files):
        settings.disable_all_hooks = False
    if any(file.allow_managed_permission_rules_only for file in files):
        settings.managed_rules_only = True
        settings.allow = []
        for file in files:
            settings.allow += [parse_rule(text) for text in file.permissions.allow]
        for path, file in settings.found.items():
            if file.permissions.allow and path not in settings.managed:
                settings.unused.append(Unused(path, f"permissions.allow: {MANAGED_RULES_ONLY}"))


def restrict(file: File, path: Path, settings: Settings) -> File:
    """Anyone may have written a project's files. Until it is trusted, they can only take rights away."""
    rules = file.permissions
    if rules.default_mode in ("auto", "bypassPermissions"):
        words = f"permissions.defaultMode: only you can choose {rules.default_mode}"
        settings.unused.append(Unused(path, words))
        rules.default_mode = None
    if settings.trusted:
        return file
    wishes = rules.model_dump(by_alias=True, exclude={"ask", "deny"})
    wishes |= file.model_dump(by_alias=True, exclude={"permissions"})
    for key, value in wishes.items():
        if value:
            settings.held_back.append(f"{path.name}: {key} {json.dumps(value)}")
    limits = file.limits()
    lost = keys_lost(file, limits)
    if lost:
        settings.unused.append(Unused(path, f"{', '.join(lost)}: {UNTRUSTED}"))
    return limits


def merge(settings: Settings, file: File, path: Path, root: Path, base: Path | None) -> None:
    rules = file.permissions
    settings.allow += [parse_rule(text, base) for text in rules.allow]
    settings.ask += [parse_rule(text, base) for text in rules.ask]
    settings.deny += [parse_rule(text, base) for text in rules.deny]
    settings.directories += [root / os.path.expanduser(each) for each in rules.additional_directories]
    if file.hooks:
        settings.hooks.append((file.hooks, path))
    if rules.default_mode:
        settings.mode = "default" if rules.default_mode == "manual" else rules.default_mode
    if file.disable_all_hooks is not None:
        settings.disable_all_hooks = file.disable_all_hooks
    settings.files.append(file)
