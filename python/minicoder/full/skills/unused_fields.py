"""The fields of a skill's header that have no effect here, and why."""

from collections.abc import Iterator

from minicoder.full.config.rule_text import about_malformed, parse_allowed
from minicoder.full.skills.invoke import DISALLOWED_TOOLS
from minicoder.full.skills.listing import Skill

USED = (
    *("name", "description", "when_to_use", "argument-hint", "arguments", "allowed-tools", "hooks"),
    *("disable-model-invocation", "user-invocable", "context", "agent", "model"),
)
FOR_PEOPLE = ("license", "version", "author", "metadata", "compatibility")  # they ask nothing of an agent


def unused_fields(skill: Skill) -> Iterator[str]:
    unknown = []
    for name in map(str, skill.fields):
        if name not in (*USED, *FOR_PEOPLE) and not DISALLOWED_TOOLS.fullmatch(name):
            unknown.append(name)
    if unknown:
        yield f"{', '.join(unknown)}: Minicoder has no such field"
    if skill.field("name") not in ("", skill.name):
        yield f"name: its path makes it /{skill.name}"
    if skill.field("context") not in ("", "fork"):
        yield "context: the only choice is fork"
    if skill.field("agent") and skill.field("context") != "fork":
        yield "agent: it needs context: fork"
    _, malformed = parse_allowed(skill.field("allowed-tools"))
    if malformed:
        yield about_malformed(malformed)
