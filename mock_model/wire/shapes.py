"""Checks on the shape of JSON, whose errors say where in the request the fault is."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import from_json

from mock_model.backend import Json, invalid

# What a value may be: a type, or a tuple of types and exact strings.
Kind = type | tuple[type | str, ...]
Shape = Mapping[str, Kind]
NUMBER = (int, float)
CONTENT = (str, list)
NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "list", dict: "dictionary"}


def parse(raw: bytes) -> Json:
    try:
        # Unlike json.loads, this refuses lone surrogates and endless nesting, as the real APIs do.
        body: Json = from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        hint = " (is there a lone surrogate in a string?)" if "hex escape" in str(error) else ""
        raise invalid(f"The request body is not valid JSON: {error}{hint}") from None
    expect(body, "body", dict)
    return body


def expect(value: object, path: str, kind: Kind) -> None:
    options = kind if isinstance(kind, tuple) else (kind,)
    if kind is not object and type(value) not in options and value not in options:
        wanted = (
            repr(option) if isinstance(option, str) else f"a valid {NAMES[option]}" for option in options
        )
        raise invalid(f"{path}: Input should be {' or '.join(wanted)}")


def fields(
    value: Any, path: str, required: Shape, optional: Shape | None = None, closed: bool = False
) -> None:
    """Check an object. An optional field may be null. If `closed`, it may have no other fields."""
    expect(value, path, dict)
    prefix = f"{path}." if path else ""
    for key in required:
        if key not in value:
            raise invalid(f"{prefix}{key}: Field required", "missing_required_parameter")
    for key, item in value.items():
        if key in required:
            expect(item, prefix + key, required[key])
        elif optional and key in optional:
            if item is not None:
                expect(item, prefix + key, optional[key])
        elif closed:
            raise invalid(f"{prefix}{key}: Extra inputs are not permitted", "unknown_parameter")


def each(items: object, path: str) -> Iterator[tuple[str, Any]]:
    """The items of a list with their paths; nothing for the string or null that may stand in its place."""
    if isinstance(items, list):
        yield from ((f"{path}.{i}", item) for i, item in enumerate(items))


def matches(text: str, path: str, pattern: str) -> None:
    if not re.fullmatch(pattern, text):
        raise invalid(f"{path}: String should match pattern '^{pattern}$'", "invalid_value")


def at_least(number: int | None, path: str, minimum: int) -> None:
    if number is not None and number < minimum:
        raise invalid(f"{path}: Input should be greater than or equal to {minimum}")


def unchecked(names: str) -> Shape:
    """Fields that the real API has and the mock has no use for."""
    return dict.fromkeys(names.split(), object)
