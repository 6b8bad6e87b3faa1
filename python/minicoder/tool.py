"""What a tool is. This module knows no particular tool, and nothing about the model."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from minicoder.messages import Block, Json, text


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    input: Json
    verdict: str = ""  # "allow" or "ask", if a hook has settled whether to ask the user


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    images: tuple[Block, ...] = ()
    diff: str = ""  # for the user's eyes; the model knows what it asked for
    stop: str = ""  # a reason to end the whole run here
    refused: bool = False  # the call was not allowed, so it never ran

    @staticmethod
    def error(text: str) -> "Result":
        return Result(text, is_error=True)

    def block(self, call_id: str) -> Block:
        words = self.text if self.text.strip() else "(no output)"  # the API refuses blank text
        return {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": [text(words), *self.images],
            "is_error": self.is_error,
        }


@dataclass(frozen=True)
class Access:
    # "internal" is the agent's own state, and "external" is anything beyond this project.
    kind: Literal["read", "write", "run", "internal", "external"]
    target: str = ""  # the path or the command that one call would touch
    read_only: bool = False  # it changes nothing, so it is safe to start early


def show_arguments(call: Call) -> str:
    return json.dumps(call.input, indent=2, ensure_ascii=False)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json
    run: Callable[[Call], Awaitable[Result]]
    access: Callable[[Call], Access]
    parallel: bool = False  # its calls may run side by side, even if they change things
    validate: Callable[[Json], object] = dict  # raises if the arguments do not fit the schema
    preview: Callable[[Call], str] = show_arguments  # for someone who must approve the call

    def spec(self) -> Json:
        return {"name": self.name, "description": self.description, "input_schema": self.schema}

    def title(self, call: Call) -> str:
        first_parameter = next(iter(self.schema.get("properties", ())), "")
        value = call.input.get(first_parameter)
        if not isinstance(value, str):
            simple = [name for name in call.input if not isinstance(call.input[name], list | dict)]
            value = ", ".join(f"{name}={call.input[name]}" for name in simple)
        return f"{self.name}({value})" if value else self.name

    async def attempt(self, call: Call) -> Result:
        """A failure is a result like any other: the model reads it and tries again."""
        try:
            self.validate(call.input)
            return await self.run(call)
        except ValidationError as error:
            return Result.error(f"Bad arguments for {self.name}. {problems(error)}")
        except Exception as error:
            return Result(str(error) or repr(error), is_error=True)


def problems(error: ValidationError) -> str:
    found = []
    for problem in error.errors():
        place = ".".join(str(step) for step in problem["loc"])
        found.append(f"{place}: {problem['msg']}")
    return "; ".join(found)


def drop_titles(schema: Json) -> None:
    """Pydantic repeats every name as a title, and each request would pay for it."""
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    schema.pop("description", None)
    schema.pop("additionalProperties", None)


class Arguments(BaseModel, extra="forbid", json_schema_extra=drop_titles):
    """Subclass this to declare a tool. The model sees its name, its docstring and its fields."""


A = TypeVar("A", bound=Arguments)


def define(
    arguments: type[A],
    run: Callable[[A], Awaitable[Result]],
    access: Callable[[A], Access] = lambda _: Access("external"),
    preview: Callable[[A], str] = lambda args: args.model_dump_json(exclude_unset=True, indent=2),
) -> Tool:
    return Tool(
        name=arguments.__name__,
        description=" ".join((arguments.__doc__ or "").split()),
        schema=arguments.model_json_schema(),
        run=lambda call: run(arguments.model_validate(call.input)),
        access=lambda call: access(arguments.model_validate(call.input)),
        validate=arguments.model_validate,
        preview=lambda call: preview(arguments.model_validate(call.input)),
    )
