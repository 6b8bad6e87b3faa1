"""The `.claude` folders that skills, commands and agents come from."""

from collections.abc import Sequence
from os.path import realpath
from pathlib import Path

from minicoder.full.common.unused import Report, Unused
from minicoder.full.permissions.trust import repository_root
from minicoder.instructions import user_folder

SKILL_LAYOUT = "a skill must be skills/NAME/SKILL.md"
# What people keep in these folders that nothing here reads, and why.
STRAYS = {
    "skills/*.md": SKILL_LAYOUT,
    "skills/*/skill.md": SKILL_LAYOUT,
    "skills/*/*/SKILL.md": SKILL_LAYOUT,
    "skills/*/.claude-plugin/plugin.json": "Minicoder loads no plugins",
    "hooks/hooks.json": "hooks belong in settings.json",
    "output-styles/*.md": "Minicoder has no output styles",
}


def project_folders(root: Path) -> list[Path]:
    """From the repository's root down to the folder that the agent was started in."""
    top = repository_root(root)
    above = [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]
    return [folder / ".claude" for folder in (*above, root)]


def is_personal(path: Path) -> bool:
    return path.is_relative_to(user_folder())


def project_dir(root: Path, path: Path) -> Path:
    """The folder that a skill or an agent was written for: the one whose `.claude` holds its file."""
    if not is_personal(path):
        for folder in (root, *root.parents):
            if path.is_relative_to(folder / ".claude"):
                return folder
    return root


def skill_folders(project: Sequence[Path]) -> list[Path]:
    """Where the model may read a skill's other files. A link that leaves the repository opens nothing."""
    folders = [user_folder() / "skills"]
    for folder in project:
        if Path(realpath(folder / "skills")).is_relative_to(project[0].parent):
            folders.append(folder / "skills")
    return folders


def report_strays(project: Sequence[Path], report: Report) -> None:
    for folder in dict.fromkeys((user_folder(), *project)):
        for pattern, why in STRAYS.items():
            for path in sorted(folder.glob(pattern)):
                is_read = path.name == "skill.md" and path.with_name("SKILL.md").exists()  # as on macOS
                if path.name != "README.md" and not is_read:
                    report(Unused(path, f"the whole file: {why}"))
