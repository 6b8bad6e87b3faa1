"""Kinds of sub-agent that the program that drives us has defined."""

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from minicoder.full.agents.definitions import tool_names
from minicoder.full.agents.subagent import GENERAL, Spec
from minicoder.full.config.rule_text import agent_name
from minicoder.messages import Json
from minicoder.tool import problems


class Definition(BaseModel, extra="forbid", defer_build=True):
    description: str
    prompt: str
    tools: list[str] | None = None
    disallowed: list[str] = Field(default=[], alias="disallowedTools")
    model: str | None = None
    max_turns: int = Field(default=GENERAL.max_turns, gt=0, alias="maxTurns")

    def spec(self, name: str) -> Spec:
        return Spec(
            name,
            self.description,
            system=self.prompt,
            tools=None if self.tools is None else tool_names(self.tools),
            disallowed=tool_names(self.disallowed),
            model=self.model,
            max_turns=self.max_turns,
        )


def with_hosted(specs: list[Spec], agents: Json) -> list[Spec]:
    """Each replaces any other of its name. Raises ValueError for a field that would have no effect."""
    try:
        definitions = TypeAdapter(dict[str, Definition]).validate_python(agents)
    except ValidationError as error:
        raise ValueError(f"initialize: agents.{problems(error)}.") from None
    by_name = {agent_name(spec.name): spec for spec in specs}
    for name, definition in definitions.items():
        by_name[agent_name(name)] = definition.spec(name)
    return list(by_name.values())
