"""What a tool is. This module knows no particular tool, and nothing about the model."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from pydantic import BaseModel

from minicoder.messages import Block, Json, text


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    input: Json


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    refused: bool = False  # the call was not allowed, so it never ran

    def block(self, call_id: str) -> Block:
        words = self.text if self.text.strip() else "(no output)"  # the API refuses blank text
        return {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": [text(words)],
            "is_error": self.is_error,
        }


@dataclass(frozen=True)
class Access:
    # "internal" is the agent's own state, and "external" is anything beyond this project.
    kind: Literal["read", "write", "run", "internal", "external"]
    target: str  # the path or the command that one call would touch
    read_only: bool = False  # it changes nothing, so it is safe to start early


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json
    run: Callable[[Call], Awaitable[Result]]
    access: Callable[[Call], Access]

    def spec(self) -> Json:
        return {"name": self.name, "description": self.description, "input_schema": self.schema}

    def title(self, call: Call) -> str:
        first_argument = next(iter(call.input.values()), "")
        return f"{self.name}({first_argument})"

    async def attempt(self, call: Call) -> Result:
        """A failure is a result like any other: the model reads it and tries again."""
        try:
            return await self.run(call)
        except Exception as error:
            return Result(str(error) or repr(error), is_error=True)


class Arguments(BaseModel, extra="forbid"):
    """Subclass this to declare a tool. The model sees its name, its docstring and its fields."""


A = TypeVar("A", bound=Arguments)


def define(
    arguments: type[A], run: Callable[[A], Awaitable[Result]], access: Callable[[A], Access]
) -> Tool:
    return Tool(
        name=arguments.__name__,
        description=" ".join(str(arguments.__doc__).split()),
        schema=arguments.model_json_schema(),
        run=lambda call: run(arguments.model_validate(call.input)),
        access=lambda call: access(arguments.model_validate(call.input)),
    )
