"""Use a skill, for the model (the Skill tool) or the user (`/NAME`). Shell, permissions and sub-agents
are somebody else's, and arrive as callbacks."""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from minicoder.full.common.frontmatter import read_markdown
from minicoder.full.skills import listing
from minicoder.full.skills.template import fill, folders
from minicoder.tool import Access, Arguments, Result, Tool, define

# An agent's file spells it `disallowedTools`, and the slip must not cost a guard.
DISALLOWED_TOOLS = re.compile("disallowed[-_ ]?tools", re.IGNORECASE)


class Skill(Arguments):
    """Load a listed skill's instructions when the task fits it, then follow them."""

    skill: str
    args: str = ""


def disallowed_tools(skill: listing.Skill) -> str:
    names = [name for name in skill.fields if DISALLOWED_TOOLS.fullmatch(str(name))]
    return " ".join(skill.field(name) for name in names)


def unguarded(skill: listing.Skill) -> AbstractContextManager[None]:
    if skill.fields.get("hooks") or disallowed_tools(skill):
        raise ValueError("Nothing here can enforce its hooks or disallowed-tools.")
    return nullcontext()


@dataclass(frozen=True)
class Skills:
    found: Mapping[str, listing.Skill]
    project_dir: Callable[[Path], Path]  # for the skill in this file
    shell: Callable[[str], Awaitable[Result]]
    preapprove: Callable[[listing.Skill, str], None]
    fork: Callable[[str, str, str], Awaitable[Result]]  # agent, prompt, and a model or ""
    guarded: Callable[[listing.Skill], AbstractContextManager[None]] = unguarded  # puts its limits in force

    def tools(self) -> list[Tool]:
        """No tool at all when the model has no skill to use."""
        offered = [skill.name for skill in self.found.values() if skill.offered_to_model]

        if not offered:
            return []

        def name_in(args: Skill) -> str:
            return args.skill.strip().removeprefix("/")

        async def run(args: Skill) -> Result:
            name = name_in(args)
            if name not in offered:
                return Result.error(f"You have no skill named {name}. Yours are: {', '.join(offered)}.")
            outcome = await self.use(self.found[name], args.args)
            return Result(outcome) if isinstance(outcome, str) else outcome

        return [define(Skill, run, lambda args: Access("internal", name_in(args)))]

    def commands(self) -> dict[str, str]:
        """The names that the user can type, each with a line of help."""
        commands = {}
        for name, skill in self.found.items():
            if skill.field("user-invocable").lower() != "false":
                commands[name] = f"{hint(skill)} {skill.description}".strip()
        return commands

    async def command(self, name: str, arguments: str) -> str | Result:
        """For `/NAME arguments`: a prompt to send, or a Result to show (a fork's report, or a failure)."""
        if name not in self.commands():
            return Result.error(f"There is no command named /{name}.")
        return await self.use(self.found[name], arguments)

    async def use(self, skill: listing.Skill, arguments: str) -> str | Result:
        try:
            with self.guarded(skill):
                prompt = await self.load(skill, arguments.strip())
                if skill.field("context") != "fork":
                    return prompt
                return await self.fork(skill.field("agent") or "general", prompt, skill.model)
        except ValueError as error:
            return Result.error(f"Cannot use {skill.name}. {error}")

    def prose(self, name: str, arguments: str) -> str:
        """The author's words and these arguments, without any command's output."""
        skill = self.found[name]
        return " ".join(filled(skill, arguments, self.project_dir(skill.path))[0::2])

    async def load(self, skill: listing.Skill, arguments: str) -> str:
        pieces = filled(skill, arguments, self.project_dir(skill.path))
        rules = skill.field("allowed-tools")
        if rules:
            self.preapprove(skill, rules)
        for index in range(1, len(pieces), 2):
            command = pieces[index]
            result = await self.shell(command)
            if result.is_error:
                raise ValueError(f"Its command `{command}` failed:\n{result.text}")
            pieces[index] = result.text.rstrip()
        prompt = "".join(pieces)
        if skill.path.name == "SKILL.md":
            return f"<skill-files>This skill's files are in {skill.path.parent}.</skill-files>\n\n{prompt}"
        return prompt


def filled(skill: listing.Skill, arguments: str, project_dir: Path) -> list[str]:
    """Its prose and its commands, in turn."""
    _, body = read_markdown(skill.path)
    if not body.strip():
        raise ValueError(f"{skill.path} holds no instructions.")
    names = skill.field("arguments").replace(",", " ").split()
    return fill(body.strip(), arguments, names, folders(skill.path.parent, project_dir))


def hint(skill: listing.Skill) -> str:
    words = skill.field("argument-hint")
    return f"[{words}]" if isinstance(skill.fields.get("argument-hint"), list) else words
