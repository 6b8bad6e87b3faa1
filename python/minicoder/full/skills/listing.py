"""Find skills. Only a line about each goes in the prompt; the rest costs nothing until it is needed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from minicoder.full.common.frontmatter import read_markdown
from minicoder.messages import Json

MAX_DESCRIPTION_CHARS = 300


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path
    fields: Json


def find_skills(project: Path | None, user: Path, warn: Callable[[str], None]) -> dict[str, Skill]:
    """Look in two `.claude` folders. On a clash, skills beat commands and the user's beat the project's."""
    skills = {}
    folders = [project, user] if project else [user]
    for pattern in ("commands/**/*.md", "skills/*/SKILL.md"):
        for folder, path in [(each, path) for each in folders for path in sorted(each.glob(pattern))]:
            try:
                real = Path(realpath(path))
                if folder != user and not (
                    real.is_relative_to(folder.parent.resolve()) and real.suffix == ".md"
                ):
                    raise ValueError(f"{path}: it links to something other than the project's own Markdown")
                fields, body = read_markdown(path)
            except ValueError as error:
                warn(f"Left out {error}.")
                continue
            parts = path.relative_to(folder).with_suffix("").parts[1:]  # commands/git/push.md is git:push
            name = ":".join(parts).removesuffix(":SKILL")
            about = fields.get("description") or body.strip().partition("\n")[0]
            words = " ".join(f"{about} {fields.get('when_to_use', '')}".split())
            skills[name] = Skill(name, words[:MAX_DESCRIPTION_CHARS], path, fields)
    return skills


def listing(skills: Iterable[Skill]) -> str:
    offered = (skill for skill in skills if not skill.fields.get("disable-model-invocation"))
    return "\n".join(f"- {skill.name}: {skill.description} ({skill.path})" for skill in offered)
