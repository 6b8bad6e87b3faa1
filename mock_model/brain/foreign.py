"""Calls tools that the brain has never heard of, going only by their names, descriptions and schemas."""

import json
import re

from mock_model.backend import Json
from mock_model.brain.conversation import Call
from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck
from mock_model.brain.toolbox import NAMES, do, parameters
from mock_model.brain.wording import keywords, masked, quotation, split, unquoted

FILLER = keywords("get current show list much many now")  # in a tool's name or a request, these say little
LIMITING = re.compile(r"\b(if|unless|not|never|only|except|without|but|until|before|after)\b|n't\b", re.I)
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


def fitting_call(job: Job, clause: str) -> Call | None:
    """A call to the one unfamiliar tool that accounts for every word of the clause."""
    if LIMITING.search(masked(clause)):
        return None
    familiar = {name for names in NAMES.values() for name in names}
    words = keywords(masked(clause))
    calls = []
    for tool in job.tools.tools:
        named = keywords(tool["name"].rpartition("__")[2]) - FILLER
        described = keywords(tool.get("description", "").partition(". ")[0])
        is_meant = (named and named <= words) or (len(described) > 1 and described <= words)
        if tool["name"].lower() in familiar or not is_meant:
            continue
        arguments = _filled(tool, clause)
        if arguments is not None:
            calls.append(Call(tool["name"], arguments))
    return calls[0] if len(calls) == 1 else None


def improvise(job: Job, clause: str) -> Procedure[str]:
    call = fitting_call(job, clause)
    assert call is not None
    tools = {tool["name"]: tool for tool in job.tools.tools}
    missing = [key for key in _required(tools[call.name]) if key not in call.input]
    if missing:
        raise Stuck(f"{call.name} seems to fit, but I found no value for its {', '.join(missing)}.")
    return (yield from _report(call))


def _filled(tool: Json, clause: str) -> Json | None:
    """The clause's values as the tool's parameters, both in order. None if a word is left over."""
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
        elif _kind(schema) == "string" and key in _required(tool):
            values = names or others or numbers
        elif _kind(schema) == "string":
            values = names
        else:
            values = []
        if values:
            arguments[key] = _typed(values.pop(0), schema)
    unused = keywords(" ".join([clause.split()[0], *names, *others])) - known - FILLER
    unused -= keywords(" ".join(map(str, arguments.values())))
    return None if unused or numbers else arguments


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
        if kind == "object":
            return json.loads(text)
        if kind == "boolean":
            return json.loads(value.lower())
        return json.loads(value)
    except ValueError:
        return value  # sent as typed, so that the user sees what the tool makes of it
