"""Restrictions that settings can ask for and Minicoder cannot enforce. What they restrict does not run."""

from collections.abc import Callable

from minicoder.full.config.preferences import Preferences, preference_files
from minicoder.full.config.settings import Settings
from minicoder.options import Options
from minicoder.permissions.rules import Rule


def check_restrictions(
    settings: Settings, preferences: Preferences, options: Options, warn: Callable[[str], None]
) -> None:
    for path, file in settings.managed.items():
        if not isinstance(file, Preferences):
            continue
        if file.available_models is not None and not options.mock:
            raise ValueError(f"{path}: Minicoder cannot enforce availableModels, so only --mock can run.")
        if file.strict_plugin_only_customization:
            raise ValueError(f"{path}: Minicoder cannot enforce strictPluginOnlyCustomization.")
    sandboxed = options.sandbox or preferences.sandbox.get("enabled")
    if sandboxed and any(file.fences_paths() for file in preference_files(settings.files)):
        settings.deny.append(Rule("Bash"))
        warn("Bash is off, because the sandbox cannot enforce sandbox.filesystem.denyRead or denyWrite.")
