"""The kinds of sub-agent: three built in, and those that people write as `agents/*.md`.

A file only asks for tools and a mode. What a child is really allowed is for the policy to say.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from minicoder.full.agents.subagent import EXPLORE, GENERAL, Spec
from minicoder.full.common.frontmatter import read_markdown
from minicoder.full.common.unused import Report, Unused, left_out
from minicoder.full.config.rule_text import agent_name
from minicoder.messages import Json
from minicoder.settings import Mode
from minicoder.subagent import ROLE

MAX_DESCRIPTION_CHARS = 300
MODES: dict[str, Mode] = {"manual": "default", **{mode.lower(): mode for mode in get_args(Mode)}}
FIELDS = ("name", "description", "tools", "disallowedtools", "model", "permissionmode", "maxturns", "hooks")
RESTRICTING = re.compile("hook|isolat|sandbox|tool|permi|mode|allow|deny|only|max")
PLANNING = "Change nothing. Read the code, then give the steps in order, with their files, checks and risks."

READER = replace(EXPLORE, tools=(*(EXPLORE.tools or ()), "SearchCode"))
PLAN = replace(READER, name="plan", description="designs a change", system=f"{ROLE}\n\n{PLANNING}")


def find_agents(project: Sequence[Path], user: Path | None, report: Report) -> list[Spec]:
    """Look in the user's `.claude` folder and the project's, which are given from the top down.

    The nearest of the project's agents wins. They beat the user's, which beat the built-in ones.
    """
    specs = {spec.name: spec for spec in (GENERAL, READER, PLAN)}
    folders = [user, *project] if user else project
    for folder in dict.fromkeys(folders):
        for path in sorted(folder.glob("agents/**/*.[mM][dD]")):
            try:
                if folder != user and not path.resolve().is_relative_to(project[0].parent.resolve()):
                    raise ValueError(f"{path}: it links outside the project")
                spec = read_agent(path, report)
            except (ValueError, RuntimeError) as error:  # a loop of links is a RuntimeError
                report(left_out(path, error))
                hidden = specs.pop(name_in(path), None)  # it may have more rights than its replacement
            else:
                hidden = specs.get(agent_name(spec.name))
                specs[agent_name(spec.name)] = spec
            if hidden and hidden.path:
                report(Unused(hidden.path, f"the agent {hidden.name}: hidden by {path}"))
    return list(specs.values())


def name_in(path: Path) -> str:
    try:
        return agent_name(line(read_markdown(path)[0].get("name")))
    except ValueError:
        return agent_name(path.stem)


def read_agent(path: Path, report: Report) -> Spec:
    header, body = read_markdown(path)
    fields: Json = {}
    unknown = []
    for key, value in header.items():
        plain = re.sub("[-_ ]", "", str(key)).lower()
        if plain in FIELDS:
            fields[plain] = value
        elif RESTRICTING.search(plain):
            raise ValueError(f"{path}: `{key}` is not supported, and without it the agent could do more")
        else:
            unknown.append(str(key))
    try:
        spec = to_spec(fields, body, path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if unknown:
        report(Unused(path, f"{', '.join(unknown)}: Minicoder has no such field"))
    return spec


def to_spec(fields: Json, body: str, path: Path) -> Spec:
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
        hooks=fields.get("hooks"),
        path=path,
    )


def line(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())


def tool_names(value: object) -> tuple[str, ...]:
    written = ",".join(map(str, value)) if isinstance(value, list) else line(value)
    names = re.findall(r"[^\s,;]+", written)
    if not all(re.fullmatch(r"[\w*-]+", name, re.ASCII) for name in names):
        raise ValueError(f"`{written[:100]}` is not a list of tool names; rules belong in settings.json")
    return tuple("Agent" if name.lower() == "task" else name for name in names)
