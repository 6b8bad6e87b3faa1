"""The kinds of sub-agent: three built in, and those that people write as `agents/*.md`.

A file only asks for tools and a mode. What a child is really allowed is for the policy to say.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import get_args

from minicoder.agents.subagent import EXPLORE, GENERAL, ROLE, Spec
from minicoder.frontmatter import read_markdown
from minicoder.messages import Json
from minicoder.settings import Mode

MAX_DESCRIPTION_CHARS = 300
MODES: tuple[Mode, ...] = get_args(Mode)
FIELDS = ("name", "description", "tools", "disallowedtools", "model", "permissionmode", "maxturns", "color")
RESTRICTING = re.compile("hook|isolat|sandbox|tool|permi|mode|allow|deny|only|max")
PLANNING = "Change nothing. Read the code, then give the steps in order, with their files, checks and risks."

READER = replace(EXPLORE, tools=(*(EXPLORE.tools or ()), "SearchCode"))
PLAN = replace(READER, name="plan", description="designs a change", system=f"{ROLE}\n\n{PLANNING}")


def find_agents(project: Path, user: Path, warn: Callable[[str], None]) -> list[Spec]:
    """Look in two `.claude` folders. The project's agents beat the user's, which beat the built-in ones."""
    specs = {spec.name: spec for spec in (GENERAL, READER, PLAN)}
    for folder in dict.fromkeys((user, project)):
        for path in sorted(folder.glob("agents/**/*.[mM][dD]")):
            try:
                if folder != user and not path.resolve().is_relative_to(project.parent.resolve()):
                    raise ValueError(f"{path}: it links outside the project")
                spec = read_agent(path, warn)
            except (ValueError, RuntimeError) as error:  # a loop of links is a RuntimeError
                warn(f"Left out {error}.")
                continue
            specs[spec.name.lower().removesuffix("-purpose")] = spec
    return list(specs.values())


def read_agent(path: Path, warn: Callable[[str], None]) -> Spec:
    header, body = read_markdown(path)
    fields = {re.sub("[-_ ]", "", str(key)).lower(): value for key, value in header.items()}
    unknown = [str(key) for key in header if re.sub("[-_ ]", "", str(key)).lower() not in FIELDS]
    try:
        if limits := [key for key in unknown if RESTRICTING.search(key.lower())]:
            raise ValueError(f"`{limits[0]}` is not supported, and without it the agent could do more")
        spec = to_spec(fields, body)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if unknown:
        warn(f"{path}: ignored {', '.join(unknown)}.")
    return spec


def to_spec(fields: Json, body: str) -> Spec:
    name, about, model, mode, turns = (
        " ".join(str("" if fields.get(key) is None else fields[key]).split())
        for key in ("name", "description", "model", "permissionmode", "maxturns")
    )
    if not name or not about:
        raise ValueError("it must open with a `---` header that has a `name` and a `description`")
    modes: dict[str, Mode | None] = {"": None, "manual": "default", **{each.lower(): each for each in MODES}}
    if mode.lower() not in modes:
        raise ValueError(f"`permissionMode` must be one of {', '.join(MODES)}")
    if turns and not (turns.isdecimal() and int(turns) > 0):
        raise ValueError("`maxTurns` must be a whole number above 0")
    return Spec(
        name=name,
        description=about[:MAX_DESCRIPTION_CHARS],
        system=f"{ROLE}\n\n{body.strip()}".strip(),
        tools=tool_names(fields["tools"]) if "tools" in fields else None,
        disallowed=tool_names(fields.get("disallowedtools")),
        model=None if model.lower() in ("", "inherit") else model,
        mode=modes[mode.lower()],
        max_turns=int(turns or Spec.max_turns),
    )


def tool_names(value: object) -> tuple[str, ...]:
    written = ",".join(map(str, value)) if isinstance(value, list) else str("" if value is None else value)
    names = re.findall(r"[^\s,;]+", written)
    if not all(re.fullmatch(r"[\w*-]+", name, re.ASCII) for name in names):
        raise ValueError(f"`{written[:100]}` is not a list of tool names; rules belong in settings.json")
    return tuple("Agent" if name.lower() == "task" else name for name in names)
