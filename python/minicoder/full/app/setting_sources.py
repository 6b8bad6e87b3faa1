"""What `--setting-sources` leaves out."""

from dataclasses import replace
from pathlib import Path

from minicoder.full.config.locations import project_file, project_files, user_file
from minicoder.instructions import user_folder
from minicoder.options import SOURCES, Options
from minicoder.transcript import state_folder


def with_sources_applied(options: Options) -> Options:
    """To leave out the project is what `--bare` does. Raises ValueError for a choice that cannot be kept."""
    sources = options.setting_sources
    for name in sources:
        if name not in SOURCES:
            raise ValueError(f"--setting-sources: {name!r} is not one of {', '.join(SOURCES)}.")
    if "project" in sources:
        return options
    if "local" in sources:
        raise ValueError("--setting-sources: local can be used only together with project.")
    return replace(options, bare=True, trust_project=False)


def personal_folder(options: Options) -> Path | None:
    return user_folder() if "user" in options.setting_sources else None


def settings_left_out(root: Path, options: Options) -> list[Path]:
    paths = []
    if "user" not in options.setting_sources:
        paths.append(user_file())
    if "local" not in options.setting_sources:
        paths.append(project_file(state_folder(), root, "allowed.json"))
        for folder in (root, *root.parents):
            _, local = project_files(folder)
            paths.append(local)
    return [path for path in paths if path != options.settings]


def rules_left_out(rules: Path, options: Options) -> bool:
    if rules.is_relative_to(user_folder()):
        return "user" not in options.setting_sources
    return rules.name.endswith(".local.md") and "local" not in options.setting_sources
