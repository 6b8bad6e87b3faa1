"""What a tool is. This module knows no particular tool, and nothing about the model."""

import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from minicoder.messages import Image, Json, ToolResult, text


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    input: Json
    verdict: Literal["", "allow", "ask"] = ""  # a check made earlier may settle whether to ask the user


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    diff: str = ""  # for the user's eyes; the model knows what it asked for
    stop: str = ""  # a reason to end the whole run here
    refused: bool = False  # the call was not allowed, so it never ran

    @staticmethod
    def error(text: str) -> "Result":
        return Result(text, is_error=True)

    def block(self, call_id: str) -> ToolResult:
        words = text(self.text if self.text.strip() else "(no output)")  # the API refuses blank text
        return ToolResult(
            type="tool_result", tool_use_id=call_id, content=[words, *self.images], is_error=self.is_error
        )


@dataclass(frozen=True)
class Access:
    """What one call would touch. "external" is another system; "internal" is the agent's own state."""

    kind: Literal["read", "write", "run", "external", "internal"]
    target: str = ""
    read_only: bool = False


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json
    validate: Callable[[Json], object]  # raises if the arguments do not fit the schema
    run: Callable[[Call], Awaitable[Result]]
    access: Callable[[Call], Access]
    preview: Callable[[Call], str]  # what to show someone who must approve the call
    parallel: bool = False  # its calls keep out of each other's way, even when they write

    def spec(self) -> Json:
        """All that the model ever learns about this tool."""
        return {"name": self.name, "description": self.description, "input_schema": self.schema}

    def title(self, call: Call) -> str:
        value = call.input.get(next(iter(self.schema.get("properties", ())), ""))
        if not isinstance(value, str):
            value = ", ".join(f"{k}={v}" for k, v in call.input.items() if not isinstance(v, list | dict))
        return f"{self.name}({value})" if value else self.name

    async def attempt(self, call: Call) -> Result:
        """Validate, then run. A failure is a result like any other: the model reads it and tries again."""
        try:
            self.validate(call.input)
            return await self.run(call)
        except ValidationError as error:
            return Result.error(f"Bad arguments for {self.name}. {problems(error)}")
        except Exception as error:
            return Result.error(str(error) or repr(error))


def problems(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())


def find(tools: Sequence[Tool], name: str) -> Tool | None:
    return next((tool for tool in tools if tool.name == name), None)


def unknown(tools: Sequence[Tool], name: str) -> Result:
    return Result.error(f"There is no tool named {name}. Yours are: {', '.join(t.name for t in tools)}.")


def drop_titles(schema: Json) -> None:
    """Pydantic repeats every name as a title, and each request would pay for it."""
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    schema.pop("description", None)
    schema.pop("additionalProperties", None)


class Arguments(BaseModel):
    """Subclass this to declare a tool: the class name, docstring and fields are what the model sees."""

    model_config = ConfigDict(extra="forbid", json_schema_extra=drop_titles)


A = TypeVar("A", bound=Arguments)


def define(
    arguments: type[A],
    run: Callable[[A], Awaitable[Result]],
    access: Callable[[A], Access] = lambda _: Access("external"),
    preview: Callable[[A], str] = lambda args: json.dumps(args.model_dump(exclude_unset=True), indent=2),
) -> Tool:
    parse = arguments.model_validate
    return Tool(
        name=arguments.__name__,
        description=" ".join(inspect.cleandoc(arguments.__doc__ or "").splitlines()),
        schema=arguments.model_json_schema(),
        validate=parse,
        run=lambda call: run(parse(call.input)),
        access=lambda call: access(parse(call.input)),
        preview=lambda call: preview(parse(call.input)),
    )
