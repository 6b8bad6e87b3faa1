"""Use a skill, for the model (the Skill tool) or the user (`/NAME`). Shell, permissions and sub-agents
are somebody else's, and arrive as callbacks."""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from minicoder.full.common.frontmatter import read_markdown
from minicoder.full.skills import listing
from minicoder.full.skills.template import fill
from minicoder.tool import Access, Arguments, Result, Tool, define


class Skill(Arguments):
    """Load a listed skill's instructions when the task fits it, then follow them."""

    skill: str
    args: str = ""


def field(skill: listing.Skill, name: str) -> str:
    """A header field as text. YAML makes a list of `[a, b]`, and a boolean of `false`."""
    value = skill.fields.get(name)
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value).strip()


def disallowed_tools(skill: listing.Skill) -> str:
    """An agent's file spells it `disallowedTools`, and the slip must not cost a guard."""
    names = [name for name in skill.fields if re.fullmatch("(?i)disallowed[-_ ]?tools", str(name))]
    return " ".join(field(skill, name) for name in names)


def unguarded(skill: listing.Skill) -> AbstractContextManager[None]:
    if skill.fields.get("hooks") or disallowed_tools(skill):
        raise ValueError("Nothing here can enforce its hooks or disallowed-tools.")
    return nullcontext()


@dataclass(frozen=True)
class Skills:
    found: Mapping[str, listing.Skill]
    shell: Callable[[str], Awaitable[Result]]
    preapprove: Callable[[listing.Skill, str], None]
    fork: Callable[[str, str, str], Awaitable[Result]]  # agent, prompt, and a model or ""
    guarded: Callable[[listing.Skill], AbstractContextManager[None]] = unguarded  # puts its limits in force

    def tools(self) -> list[Tool]:
        """No tool at all when the model has no skill to use."""
        offered = [s.name for s in self.found.values() if not s.fields.get("disable-model-invocation")]

        def name_in(args: Skill) -> str:
            return args.skill.strip().removeprefix("/")

        async def run(args: Skill) -> Result:
            if (name := name_in(args)) not in offered:
                return Result.error(f"You have no skill named {name}. Yours are: {', '.join(offered)}.")
            outcome = await self.use(self.found[name], args.args)
            return Result(outcome) if isinstance(outcome, str) else outcome

        return [define(Skill, run, lambda args: Access("internal", name_in(args)))] if offered else []

    def commands(self) -> dict[str, str]:
        """The names that the user can type, each with a line of help."""
        return {
            name: f"{hint(skill)} {skill.description}".strip()
            for name, skill in self.found.items()
            if field(skill, "user-invocable").lower() != "false"
        }

    async def command(self, name: str, arguments: str) -> str | Result:
        """For `/NAME arguments`: a prompt to send, or a Result to show (a fork's report, or a failure)."""
        if name not in self.commands():
            return Result.error(f"There is no command named /{name}.")
        return await self.use(self.found[name], arguments)

    async def use(self, skill: listing.Skill, arguments: str) -> str | Result:
        try:
            with self.guarded(skill):
                prompt = await self.load(skill, arguments.strip())
                if field(skill, "context") != "fork":
                    return prompt
                return await self.fork(field(skill, "agent") or "general", prompt, field(skill, "model"))
        except ValueError as error:
            return Result.error(f"Cannot use {skill.name}. {error}")

    def prose(self, name: str, arguments: str) -> str:
        """The author's words and these arguments, without any command's output."""
        return " ".join(filled(self.found[name], arguments)[0::2])

    async def load(self, skill: listing.Skill, arguments: str) -> str:
        parts = filled(skill, arguments)
        if rules := field(skill, "allowed-tools"):
            self.preapprove(skill, rules)
        for index in range(1, len(parts), 2):
            if (result := await self.shell(parts[index])).is_error:
                raise ValueError(f"Its command `{parts[index]}` failed:\n{result.text}")
            parts[index] = result.text.rstrip()
        where = f"This skill's files are in {skill.path.parent}.\n\n" if skill.path.name == "SKILL.md" else ""
        return where + "".join(parts)


def filled(skill: listing.Skill, arguments: str) -> list[str]:
    if not (body := read_markdown(skill.path)[1].strip()):
        raise ValueError(f"{skill.path} holds no instructions.")
    return fill(body, arguments, field(skill, "arguments").replace(",", " ").split(), skill.path.parent)


def hint(skill: listing.Skill) -> str:
    words = field(skill, "argument-hint")
    return f"[{words}]" if isinstance(skill.fields.get("argument-hint"), list) else words
