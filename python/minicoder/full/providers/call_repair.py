"""Put right a call that has one clear meaning, before any hook, rule or tool sees it.

Two slips qualify: null for an argument that could have been left out, and a value that was written as a
string of JSON. Whatever the schema allows is left as it is, and so is whatever would take a guess.
"""

from contextlib import aclosing
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from minicoder.events import CallReady, Events, Reply
from minicoder.messages import Block, Json
from minicoder.model import Model, Request

MAX_DEPTH = 8  # of references and alternatives, since a schema may refer to itself
JSON_TYPES: dict[type, set[str]] = {
    type(None): {"null"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    list: {"array"},
    dict: {"object"},
}


def repairing_calls(model: Model) -> Model:
    async def stream(request: Request) -> Events:
        schemas = {tool.name: tool.schema for tool in request.tools}

        def arguments_of(name: str, written: Json) -> Any:
            schema = schemas.get(name, {})
            return repaired(written, schema, schema)

        def in_history(block: Block) -> Block:
            if block["type"] != "tool_use":
                return block
            return {**block, "input": arguments_of(block["name"], block["input"])}

        async with aclosing(model(request)) as events:
            async for event in events:
                match event:
                    case CallReady(call):
                        yield CallReady(replace(call, input=arguments_of(call.name, call.input)))
                    case Reply(content):
                        yield replace(event, content=[in_history(block) for block in content])
                    case _:
                        yield event

    return stream


def repaired(value: Any, schema: object, root: Json) -> Any:
    choices = alternatives(schema, root)
    if isinstance(value, str) and not allowing(value, choices):
        value = unquoted(value, choices)
    fitting = allowing(value, choices)
    if len(fitting) != 1:
        return value
    if isinstance(value, list):
        return [repaired(item, fitting[0].get("items"), root) for item in value]
    if isinstance(value, dict):
        return repaired_object(value, fitting[0], root)
    return value


def repaired_object(written: Json, schema: Json, root: Json) -> Json:
    properties = schema.get("properties")
    required = schema.get("required", [])
    if not isinstance(properties, dict) or not isinstance(required, list):
        return written
    arguments = {}
    for name, value in written.items():
        wanted = properties.get(name)
        if value is None and name not in required and not allowing(None, alternatives(wanted, root)):
            continue
        arguments[name] = repaired(value, wanted, root)
    return arguments


def unquoted(words: str, choices: list[Json]) -> Any:
    try:
        value = from_json(words, allow_inf_nan=False)
    except (ValueError, TypeError):
        return words
    return value if allowing(value, choices) else words


def alternatives(schema: object, root: Json, depth: int = 0) -> list[Json]:
    """The plain schemas that a value may fit. One that is not understood allows anything."""
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return [{}]
    if "$ref" in schema:
        return alternatives(referred_to(str(schema["$ref"]), root), root, depth + 1)
    branches = schema.get("anyOf") or schema.get("oneOf")
    if not isinstance(branches, list):
        return [schema]
    found = []
    for branch in branches:
        found += alternatives(branch, root, depth + 1)
    return found


def referred_to(reference: str, root: Json) -> object:
    target: object = root
    for step in reference.removeprefix("#/").split("/"):
        if not isinstance(target, dict):
            return None
        target = target.get(step)
    return target


def allowing(value: object, choices: list[Json]) -> list[Json]:
    return [choice for choice in choices if has_type(value, choice)]


def has_type(value: object, schema: Json) -> bool:
    if value is None and schema.get("nullable"):  # OpenAPI's spelling
        return True
    types = schema.get("type")
    if isinstance(types, str):
        types = [types]
    if not isinstance(types, list):
        return True
    return any(name in types for name in JSON_TYPES[type(value)])
