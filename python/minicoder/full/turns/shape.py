"""An answer that must fit a JSON Schema. We check it ourselves, so it works alike on every server."""

import json
import re
from collections.abc import Sequence
from contextlib import aclosing
from itertools import islice
from typing import Any

from pydantic_core import from_json

from minicoder.events import Again, Events, Stopped
from minicoder.full.turns.last_answer import LastAnswer
from minicoder.loop import Turn
from minicoder.messages import Block, Json, reminder

MAX_TRIES = 4
MAX_PROBLEMS = 5
MAX_PROBLEM_CHARS = 300
CODE_BLOCK = re.compile(r"^```\w*\n(.*?)\n```$", re.DOTALL | re.MULTILINE)


class Misshapen(Stopped):
    """The run ended with no answer that fits."""


class Shape:
    def __init__(self, schema: Json) -> None:
        """Raises ValueError for a schema that no answer could be checked against."""
        from jsonschema import Draft202012Validator, SchemaError, validators  # slow to load
        from referencing import Registry, Resource
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT202012

        nothing_remote: Registry[Any] = Registry()  # or a $ref could make us fetch any address
        try:
            kind = Draft202012Validator
            if isinstance(schema.get("$schema"), str):
                kind = validators.validator_for(schema, default=kind)
            kind.check_schema(schema)
            resource = Resource.from_contents(schema, default_specification=DRAFT202012)
            check_references(resource, nothing_remote.resolver_with_root(resource))
        except SchemaError as error:
            raise ValueError(f"--json-schema is not valid at {error.json_path}: {error.message}.") from None
        except Unresolvable as error:
            raise ValueError(f"--json-schema refers to {error.ref}, which is not in it.") from None
        self.validator = kind(schema, registry=nothing_remote)
        self.demand = (
            "A program reads your final answer. Once the work is done, reply with nothing but JSON "
            f"that fits this schema:\n{json.dumps(schema, ensure_ascii=False)}"
        )

    def read(self, answer: str) -> object:
        """The value in an answer, or in its only code block. Raises ValueError, saying what is wrong."""
        blocks = CODE_BLOCK.findall(answer)
        if len(blocks) == 1:
            answer = blocks[0]
        try:
            value = from_json(answer, allow_inf_nan=False)
            json.dumps(value, allow_nan=False)  # 1e999 is read as infinity, which JSON cannot hold
        except ValueError as error:
            raise ValueError(f"The answer is not JSON: {error}.") from None
        problems = []
        try:
            for problem in islice(self.validator.iter_errors(value), MAX_PROBLEMS):
                problems.append(f"{problem.json_path}: {problem.message[-MAX_PROBLEM_CHARS:]}")
        except RecursionError:
            problems.append("the schema refers to itself without end")
        if problems:
            raise ValueError(f"The answer does not fit the schema: {'; '.join(problems)}.")
        return value

    def fault_in(self, answer: str) -> str:
        try:
            self.read(answer)
        except ValueError as error:
            return str(error)
        return ""


def check_references(resource: Any, resolver: Any) -> None:
    """The validator would find a broken one only when an answer reaches it, after all the work."""
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(resource.contents, dict) and keyword in resource.contents:
            resolver.lookup(resource.contents[keyword])
    for part in resource.subresources():
        check_references(part, resolver.in_subresource(part))


def shaped(turn: Turn, shape: Shape) -> Turn:
    async def run(prompt: Sequence[Block]) -> Events:
        prompt = [*prompt, reminder(shape.demand)]
        for attempt in range(1, MAX_TRIES + 1):
            answer = LastAnswer()
            async with aclosing(turn(prompt)) as events:
                async for event in events:
                    answer.follow(event)
                    if not isinstance(event, Stopped):
                        yield event
            fault = shape.fault_in(answer.words())
            if event != Stopped("finished") or not fault:
                yield event
                return
            if attempt < MAX_TRIES:
                yield Again("misshapen", fault)
                prompt = [reminder(f"{fault}\n{shape.demand}")]  # a summary may have lost the schema
        yield Misshapen("error", f"Gave up after {MAX_TRIES} tries. {fault}")

    return run
