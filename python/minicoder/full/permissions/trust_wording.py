"""What a folder wishes to switch on, in plain words.

Each wish is worded from the very text that a yes will cover. Whatever has no wording here is shown as it was
written, so nothing is ever left out.
"""

import ast
import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from minicoder.messages import Json

# As in `settings.json: env {"A": "1"}`. The wish of .mcp.json has no key.
WISH = re.compile(r"(?P<source>.+?): (?:(?P<key>[\w-]+) )?(?P<value>.*)", re.DOTALL)
HEADINGS = {
    "allow": "Allow these without asking",
    "allowed-tools": "Allow these without asking",
    "additionalDirectories": "Work in these folders too",
    "defaultMode": "Start in this permission mode",
    "env": "Set these variables",
    "model": "Use this model",
    "disableAllHooks": "Switch off your hooks",
}
MOMENTS = {
    "PreToolUse": "Before a call",
    "PermissionRequest": "Before you are asked about a call",
    "PostToolUse": "After a call",
    "PostToolUseFailure": "After a failed call",
    "SessionStart": "When a conversation starts",
    "SessionEnd": "When a conversation ends",
    "UserPromptSubmit": "When you send a prompt",
    "Stop": "When the agent stops",
    "SubagentStop": "When a sub-agent stops",
    "PreCompact": "Before compaction",
    "Notification": "When the agent needs you",
}


def in_plain_words(wishes: Sequence[str]) -> str:
    by_source: dict[str, list[str]] = {}
    for wish in wishes:
        source, lines = worded(wish)
        by_source.setdefault(source, []).extend(lines)
    return "\n\n".join(under(f"From {source}", lines) for source, lines in by_source.items())


def worded(wish: str) -> tuple[str, list[str]]:
    """Where a wish comes from, and what it asks for."""
    found = WISH.fullmatch(wish)
    if not found:
        return "this folder", [wish]
    source, key = found["source"], found["key"]
    as_written = wish.removeprefix(f"{source}: ")
    value = parsed(found["value"])
    with suppress(TypeError, ValueError, AttributeError, KeyError, RecursionError):  # not the usual shape
        if source == ".mcp.json" and not key:
            return source, servers(value)
        if key == "hooks":
            return source, hooks(value)
        if key in HEADINGS:
            return source, [under(HEADINGS[key], listed(value))]
        if key and not isinstance(value, str):
            return source, [under(f"Set {key}", listed(value))]
    return source, [as_written]


def parsed(written: str) -> object:
    """Settings are JSON, and a skill's fields are written as Python writes them."""
    with suppress(ValueError, RecursionError):
        return json.loads(written)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(written)
        if repr(value) == written:  # or else a part, such as what follows a #, would go unseen
            return value
    return written


def hooks(section: object) -> list[str]:
    lines = []
    for event, groups in fields_of(section).items():
        for group in groups:
            rest = fields_of(group)
            when = MOMENTS.get(event, f"On {event}")
            matcher = rest.pop("matcher", "")
            if matcher:
                when += f" ({one_line(matcher)})"
            lines += [hook(when, fields_of(action)) for action in rest.pop("hooks")]
            lines += listed(rest)
    return lines


def hook(when: str, action: Json) -> str:
    match action.pop("type"):
        case "command":
            verb, what = "run", command_line(action)
        case "http":
            verb, what = "send the details to", action.pop("url")
        case "prompt":
            verb, what = "ask a model", action.pop("prompt")
        case "agent":
            verb, what = "ask a sub-agent", action.pop("prompt")
        case other:
            raise ValueError(other)
    return under(f"{when}, {verb}", [what, *asides(action)])


def servers(file: object) -> list[str]:
    rest = fields_of(file)
    lines = []
    for name, entry in fields_of(rest.pop("mcpServers")).items():
        server = fields_of(entry)
        if server.get("type", "stdio") == "stdio":
            server.pop("type", None)
            verb, what = "Start", command_line(server)
        else:
            verb, what = "Connect to", server.pop("url")
        lines.append(under(f"{verb} the MCP server {one_line(name)}", [what, *asides(server)]))
    lines += listed(rest)
    return lines or ["No servers."]


def command_line(fields: Json) -> str:
    """Takes the command and its arguments out of `fields`."""
    arguments = [shlex.quote(str(each)) for each in fields.pop("args", None) or []]
    return " ".join([fields.pop("command"), *arguments])


def asides(fields: Json) -> list[str]:
    return [f"(with {one_line(key)}: {', '.join(listed(value))})" for key, value in fields.items()]


def fields_of(value: object) -> Json:
    """A copy, from which each field is taken as it is worded."""
    if not isinstance(value, dict):
        raise TypeError(value)
    return dict(value)


def listed(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{one_line(key)} = {one_line(each)}" for key, each in value.items()]
    if isinstance(value, list):
        return [one_line(each) for each in value]
    return [one_line(value)]


def one_line(value: object) -> str:
    if isinstance(value, str) and "\n" not in value:
        return value
    return json.dumps(value, ensure_ascii=False)


def under(heading: str, lines: Sequence[str]) -> str:
    """Every line is indented, so that no line of a command can pass for a heading."""
    return "\n".join([f"{heading}:", *lines]).replace("\n", "\n  ")
