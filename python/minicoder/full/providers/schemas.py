"""Schemas that every server takes.

llama.cpp and its kin compile each schema into a grammar, and refuse the whole request over a regular
expression or a long repetition that they cannot compile. The tool still checks what is left out here.
"""

from dataclasses import replace
from typing import Any

from minicoder.events import Events
from minicoder.full.common.constrained import Constrained
from minicoder.model import Model, Request
from minicoder.tool import Tool

MAX_REPETITIONS = 1000
REPETITIONS = ("minLength", "maxLength", "minItems", "maxItems")
HOLD_SCHEMAS = ("items", "prefixItems", "additionalProperties", "propertyNames", "anyOf", "oneOf", "allOf")
HOLD_NAMED_SCHEMAS = ("properties", "$defs", "definitions")  # a parameter may be called "pattern"


def with_portable_schemas(model: Model) -> Model:
    given: list[Tool] = []
    made: list[Tool] = []

    def stream(request: Request) -> Events:
        nonlocal given, made
        if list(request.tools) != given:  # they seldom change between requests
            given = list(request.tools)
            made = [replace(tool, schema=portable(tool.schema)) for tool in given]
        if isinstance(request, Constrained):
            request = replace(request, schema=portable(request.schema))
        return model(replace(request, tools=made))

    return stream


def portable(schema: Any) -> Any:
    if isinstance(schema, list):
        return [portable(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for keyword, value in schema.items():
        if keyword in HOLD_SCHEMAS:
            kept[keyword] = portable(value)
        elif keyword in HOLD_NAMED_SCHEMAS and isinstance(value, dict):
            kept[keyword] = {name: portable(each) for name, each in value.items()}
        elif compiles(keyword, value):
            kept[keyword] = value
    pattern = str(schema.get("pattern", ""))
    if pattern.startswith("^"):  # it describes the whole value, which the model needs to know
        kept["description"] = f"{schema.get('description', '')} Must match {pattern}".strip()
    return kept


def compiles(keyword: str, value: object) -> bool:
    if keyword in REPETITIONS and isinstance(value, int):
        return value <= MAX_REPETITIONS
    return keyword != "pattern"
