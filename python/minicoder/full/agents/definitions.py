"""The kinds of sub-agent: three built in, and those that people write as `agents/*.md`.

A file only asks for tools and a mode. What a child is really allowed is for the policy to say.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import get_args

from minicoder.full.agents.subagent import EXPLORE, GENERAL, Spec
from minicoder.full.common.frontmatter import read_markdown
from minicoder.full.config.rule_text import agent_name
from minicoder.messages import Json
from minicoder.settings import Mode
from minicoder.subagent import ROLE

MAX_DESCRIPTION_CHARS = 300
MODES: dict[str, Mode] = {"manual": "default", **{mode.lower(): mode for mode in get_args(Mode)}}
FIELDS = ("name", "description", "tools", "disallowedtools", "model", "permissionmode", "maxturns", "color")
RESTRICTING = re.compile("hook|isolat|sandbox|tool|permi|mode|allow|deny|only|max")
PLANNING = "Change nothing. Read the code, then give the steps in order, with their files, checks and risks."

READER = replace(EXPLORE, tools=(*(EXPLORE.tools or ()), "SearchCode"))
PLAN = replace(READER, name="plan", description="designs a change", system=f"{ROLE}\n\n{PLANNING}")


def find_agents(project: Path | None, user: Path, warn: Callable[[str], None]) -> list[Spec]:
    """Look in two `.claude` folders. The project's agents beat the user's, which beat the built-in ones."""
    specs = {spec.name: spec for spec in (GENERAL, READER, PLAN)}
    for folder in dict.fromkeys((user, project or user)):
        for path in sorted(folder.glob("agents/**/*.[mM][dD]")):
            try:
                if folder != user and not path.resolve().is_relative_to(folder.parent.resolve()):
                    raise ValueError(f"{path}: it links outside the project")
                spec = read_agent(path, warn)
            except (ValueError, RuntimeError) as error:  # a loop of links is a RuntimeError
                warn(f"Left out {error}.")
                specs.pop(name_in(path), None)  # the agent that it was to replace may have more rights
                continue
            specs[agent_name(spec.name)] = spec
    return list(specs.values())


def name_in(path: Path) -> str:
    try:
        return agent_name(line(read_markdown(path)[0].get("name")))
    except ValueError:
        return agent_name(path.stem)


def read_agent(path: Path, warn: Callable[[str], None]) -> Spec:
    header, body = read_markdown(path)
    fields: Json = {}
    for key, value in header.items():
        plain = re.sub("[-_ ]", "", str(key)).lower()
        if plain in FIELDS:
            fields[plain] = value
        elif RESTRICTING.search(plain):
            raise ValueError(f"{path}: `{key}` is not supported, and without it the agent could do more")
        else:
            warn(f"{path}: ignored {key}.")
    try:
        return to_spec(fields, body)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def to_spec(fields: Json, body: str) -> Spec:
    name = line(fields.get("name"))
    about = line(fields.get("description"))
    model = line(fields.get("model"))
    mode = line(fields.get("permissionmode")).lower()
    turns = line(fields.get("maxturns"))
    if not name or not about:
        raise ValueError("it must open with a `---` header that has a `name` and a `description`")
    if mode and mode not in MODES:
        raise ValueError(f"`permissionMode` must be one of {', '.join(get_args(Mode))}")
    if turns and not (turns.isdecimal() and int(turns) > 0):
        raise ValueError("`maxTurns` must be a whole number above 0")
    return Spec(
        name=name,
        description=about[:MAX_DESCRIPTION_CHARS],
        system=f"{ROLE}\n\n{body.strip()}".strip(),
        tools=tool_names(fields["tools"]) if "tools" in fields else None,
        disallowed=tool_names(fields.get("disallowedtools")),
        model=None if model.lower() in ("", "inherit") else model,
        mode=MODES.get(mode),
        max_turns=int(turns or Spec.max_turns),
    )


def line(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())


def tool_names(value: object) -> tuple[str, ...]:
    written = ",".join(map(str, value)) if isinstance(value, list) else line(value)
    names = re.findall(r"[^\s,;]+", written)
    if not all(re.fullmatch(r"[\w*-]+", name, re.ASCII) for name in names):
        raise ValueError(f"`{written[:100]}` is not a list of tool names; rules belong in settings.json")
    return tuple("Agent" if name.lower() == "task" else name for name in names)
