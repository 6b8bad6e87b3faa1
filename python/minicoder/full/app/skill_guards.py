"""A skill's `hooks`, `disallowed-tools` and `model`. It is used only with its guards in force."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from minicoder.full.app.claude_folders import project_dir
from minicoder.full.app.hook_sources import why_off
from minicoder.full.app.inherited import anchored
from minicoder.full.app.project import Project
from minicoder.full.common.atomic import save
from minicoder.full.config.rule_text import parse_rules
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.hooks.section import Hook
from minicoder.full.skills.invoke import disallowed_tools, filled
from minicoder.full.skills.listing import Skill


class SkillGuards:
    """Hooks last as long as the skill's words do: for the conversation, or for a fork's run."""

    def __init__(self, project: Project, hooks: Hooks, transcript: Path) -> None:
        self.project = project
        self.hooks = hooks
        self.record = transcript.with_suffix(".guards")
        self.used = read_record(self.record)
        for name in self.used:
            if name not in project.skills:
                project.warn(f"This conversation used /{name}, which is gone, and so are its hooks.")
                continue
            try:
                hooks.configured.extend(self.hooks_of(project.skills[name]))
            except ValueError as error:
                raise ValueError(f"Cannot resume a conversation that used /{name}. {error}") from None

    @contextmanager
    def using(self, skill: Skill) -> Iterator[None]:
        folder = project_dir(self.project.root, skill.path)
        if self.project.preferences.disable_skill_shell_execution and len(filled(skill, "", folder)) > 1:
            raise ValueError("It runs commands, which the setting disableSkillShellExecution rules out.")
        hooks = self.hooks_of(skill)
        denied = parse_rules(disallowed_tools(skill))
        if folder != self.project.root:
            denied = anchored([str(rule) for rule in denied], folder)
        self.hooks.configured.extend(hooks)
        self.project.rules.deny_for_request(denied)
        stays = False
        try:
            yield
            stays = skill.field("context") != "fork"
        finally:
            if not stays:
                self.project.rules.lift(denied)
            if not stays or skill.name in self.used:
                for hook in hooks:
                    self.hooks.configured.remove(hook)
        if stays:
            self.project.skill_model.use(skill)
        if stays and hooks and skill.name not in self.used:
            self.used.append(skill.name)
            save(self.record, json.dumps({"version": 1, "skills": self.used}).encode())

    def hooks_of(self, skill: Skill) -> list[Hook]:
        project = self.project
        if skill.name not in project.skill_hooks:
            raise ValueError(f"The hooks in {skill.path} are malformed.")
        hooks = project.skill_hooks[skill.name]
        if not why_off(skill.path, project.settings):
            return hooks
        if not any(hook.can_block() for hook in hooks):
            return []
        if project.settings.managed_hooks_only:
            raise ValueError("Hooks guard it, and disableAllHooks or allowManagedHooksOnly has them off.")
        raise ValueError("Hooks guard it, and cannot run in an untrusted project. See --trust-project.")


def read_record(path: Path) -> list[str]:
    if not path.exists():
        return []
    try:
        return [str(name) for name in json.loads(path.read_bytes())["skills"]]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged. Delete it to resume without the hooks of skills.") from None
