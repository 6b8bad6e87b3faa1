"""The JSON of a call's arguments, which a model can get wrong."""

from contextlib import suppress

from pydantic_core import from_json

from minicoder.messages import Json

MALFORMED = "INVALID_JSON"


def parse_arguments(raw: str) -> Json:
    """Never repair broken JSON: half a Write, made whole, would save half a file."""
    with suppress(ValueError):
        arguments = from_json(raw.strip() or "{}", allow_inf_nan=False)
        if isinstance(arguments, dict):
            return arguments
    return {MALFORMED: ascii(raw[:200])}
