"""Calls tools that the brain has never heard of, going only by their names, descriptions and schemas."""

import json
import re

from mock_model.backend import Json
from mock_model.brain.conversation import Call
from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck
from mock_model.brain.toolbox import NAMES, do, parameters
from mock_model.brain.wording import QUOTE, keywords, quotation, split, unquoted

NAME_WEIGHT = 2  # a word of a tool's name counts as two of its description
THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
NUMBER = re.compile(r"-?\d+(\.\d+)?")


def use(job: Job, name: str, arguments: str = "") -> Procedure[str]:
    """Follow "use TOOL with key=value …", or the same with a JSON object."""
    name = unquoted(name)
    named = [tool for tool in job.tools.tools if tool["name"].lower() == name.lower()]
    named += [tool for tool in job.tools.tools if tool["name"].lower().endswith(f"__{name.lower()}")]
    if not named:
        have = ", ".join(tool["name"] for tool in job.tools.tools) or "none"
        raise Stuck(f"I have no tool called {name}. My tools: {have}.")
    return (yield from _report(Call(named[0]["name"], _spelled_out(arguments, named[0]))))


def best_tool(job: Job, clause: str) -> tuple[int, Json]:
    """The unfamiliar tool that shares most words with the clause, and its score."""
    words = keywords(QUOTE.sub("", clause))
    familiar = {name for names in NAMES.values() for name in names}

    def score(tool: Json) -> int:
        name = keywords(tool["name"].removeprefix("mcp__"))
        described = keywords(tool.get("description", "").partition(". ")[0]) - name
        return NAME_WEIGHT * len(words & name) + min(len(words & described), 3)

    scored = [(score(tool), tool) for tool in job.tools.tools if tool["name"].lower() not in familiar]
    # Of two tools that fit equally, the one that needs less is the likelier.
    return max(scored, key=lambda pair: (pair[0], -len(_required(pair[1]))), default=(0, {}))


def improvise(tool: Json, clause: str) -> Procedure[str]:
    """Fill the tool's parameters, in the schema's order, from the clause's values, in theirs."""
    tokens = [token.rstrip(",?") for token in split(clause, r"\s+")[1:]]
    tokens = [each.replace(",", "") if THOUSANDS.fullmatch(each) else each for each in tokens]
    known = keywords(f"{tool['name']} {tool.get('description', '')} {' '.join(parameters(tool))}")
    numbers = [token for token in tokens if NUMBER.fullmatch(token)]
    words = [token for token in tokens if token not in numbers and keywords(token)]
    names = [word for word in words if not re.fullmatch(r"[a-z-]+", word)]  # quoted, capitalised, a path…
    others = [word for word in words if word not in names and not keywords(word) <= known]
    arguments: Json = {}
    for key, schema in parameters(tool).items():
        options = [str(option) for option in schema.get("enum", [])]
        chosen = [option for option in options if option.lower() in (token.lower() for token in tokens)]
        if options:
            values = sorted(chosen, key=lambda option: clause.lower().find(option.lower()))
            values = [value for value in values if value not in arguments.values()]
        elif _kind(schema) in ("number", "integer"):
            values = numbers
        elif _kind(schema) == "string":
            values = names or ((others or numbers) if key in _required(tool) else [])
        else:
            values = []
        if values:
            arguments[key] = _typed(values.pop(0), schema)
    if missing := [key for key in _required(tool) if key not in arguments]:
        raise Stuck(f"{tool['name']} seems to fit, but I found no value for its {', '.join(missing)}.")
    return (yield from _report(Call(tool["name"], arguments)))


def _report(call: Call) -> Procedure[str]:
    output = yield from do(call, f"use {call.name}")
    return f"{call.name} returned:\n{quotation(output)}"


def _spelled_out(text: str, tool: Json) -> Json:
    if text.lstrip("`").startswith("{"):
        try:
            return dict(json.loads(text.strip("`")))
        except ValueError as error:
            raise Stuck(f"The arguments are not valid JSON: {error}.") from error
    arguments = {}
    for pair in split(text, r"(?:,? and |,? )(?=[\w-]+=)"):
        key, equals, value = pair.partition("=")
        if not equals or " " in key:
            raise Stuck(f"I need the arguments as key=value or as JSON, and `{pair}` is neither.")
        arguments[key] = _typed(value, parameters(tool).get(key, {}))
    return arguments


def _required(tool: Json) -> list[str]:
    return list(tool.get("input_schema", {}).get("required", []))


def _kind(schema: Json) -> str:
    kind = schema.get("type") or [option.get("type") for option in schema.get("anyOf", [])] or "string"
    return kind if isinstance(kind, str) else str(kind[0])


def _typed(text: str, schema: Json) -> object:
    kind, value = _kind(schema), unquoted(text)
    if kind == "string":
        return value
    if kind == "array" and not value.startswith("["):
        return [_typed(item, schema.get("items", {})) for item in split(value, ",")]
    try:
        return json.loads(text if kind == "object" else value.lower() if kind == "boolean" else value)
    except ValueError:
        return value  # sent as typed, so that the user sees what the tool makes of it
