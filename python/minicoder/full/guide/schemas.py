"""Pieces of JSON Schema, of the plain sort that a local server can turn into a grammar."""

from collections.abc import Iterable

from minicoder.messages import Json

STRING: Json = {"type": "string"}


def words(most: int) -> Json:
    return {"type": "string", "minLength": 1, "maxLength": most}


def one_of(choices: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(choices)}


def between(lowest: int, highest: int) -> Json:
    return {"type": "integer", "minimum": lowest, "maximum": highest}


def list_of(item: Json, fewest: int, most: int) -> Json:
    return {"type": "array", "items": item, "minItems": fewest, "maxItems": most}


def object_of(**properties: Json) -> Json:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
