"""Find skills. Only a line about each goes in the prompt; the rest costs nothing until it is needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from minicoder.full.common.frontmatter import read_markdown
from minicoder.full.common.unused import Report, Unused, left_out
from minicoder.messages import Json

MAX_DESCRIPTION_CHARS = 300


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path
    fields: Json

    def field(self, name: str) -> str:
        """A header field as text. YAML makes a list of `[a, b]`, and a boolean of `false`."""
        value = self.fields.get(name)
        if value is None:
            return ""
        if isinstance(value, list):
            return ", ".join(str(each) for each in value)
        return str(value).strip()

    @property
    def model(self) -> str:
        """Empty if any will do."""
        name = self.field("model")
        return "" if name.lower() == "inherit" else name

    @property
    def offered_to_model(self) -> bool:
        return not self.fields.get("disable-model-invocation")


def find_skills(project: Sequence[Path], user: Path | None, report: Report) -> dict[str, Skill]:
    """Look in the user's `.claude` folder and the project's, which are given from the top down.

    On a clash, skills beat commands, the user's beat the project's, and then the nearest wins.
    """
    skills: dict[str, Skill] = {}
    folders = [folder for folder in project if folder != user]
    if user:
        folders.append(user)
    for pattern in ("commands/**/*.md", "skills/*/SKILL.md"):
        for folder in folders:
            for path in sorted(folder.glob(pattern)):
                try:
                    if folder != user:
                        require_own_markdown(path, project[0].parent)
                    skill = read_skill(path, folder)
                except ValueError as error:
                    report(left_out(path, error))
                    continue
                hidden = skills.get(skill.name)
                if hidden and not hidden.path.samefile(path):
                    report(Unused(hidden.path, f"/{skill.name}: hidden by {path}"))
                skills[skill.name] = skill
    return skills


def require_own_markdown(path: Path, root: Path) -> None:
    real = Path(realpath(path))
    if not real.is_relative_to(root.resolve()) or real.suffix != ".md":
        raise ValueError(f"{path}: it links to something other than the project's own Markdown")


def read_skill(path: Path, folder: Path) -> Skill:
    fields, body = read_markdown(path)
    steps = path.relative_to(folder).with_suffix("").parts[1:]  # commands/git/push.md is git:push
    name = ":".join(steps).removesuffix(":SKILL")
    first_line = body.strip().partition("\n")[0]
    about = fields.get("description") or first_line
    when = fields.get("when_to_use") or ""
    description = " ".join(f"{about} {when}".split())
    return Skill(name, description[:MAX_DESCRIPTION_CHARS], path, fields)


def listing(skills: Iterable[Skill]) -> str:
    offered = [skill for skill in skills if skill.offered_to_model]
    return "\n".join(f"- {skill.name}: {skill.description} ({skill.path})" for skill in offered)
