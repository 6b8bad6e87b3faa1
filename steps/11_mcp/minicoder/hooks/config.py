"""The `hooks` section of a settings file, checked. This module runs nothing, and knows nothing of trust."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

# Each event, and the field of its input that a matcher is tried on.
EVENTS = {
    "SessionStart": "source",
    "SessionEnd": "reason",
    "UserPromptSubmit": "",
    "PreToolUse": "tool_name",
    "PermissionRequest": "tool_name",
    "PostToolUse": "tool_name",
    "PostToolUseFailure": "tool_name",
    "Stop": "",
    "SubagentStop": "agent_type",
    "PreCompact": "trigger",
}
NEEDS = {"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt"}
SECONDS = {"command": 600, "http": 600, "prompt": 30}
NAMES = re.compile(r"[\w\s|,-]+")


class Action(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    type: str
    command: str = ""
    args: list[str] | None = None
    prompt: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    allowed_variables: list[str] = Field(default=[], alias="allowedEnvVars")
    rule: str = Field(default="", alias="if")
    background: bool = Field(default=False, alias="async")
    timeout: float | None = Field(default=None, gt=0)

    def name(self) -> str:
        # A URL's path and query often hold a secret, and this name reaches the model.
        host = re.sub(r"^\w+://(?:[^/]*@)?([^/?#]*).*", r"\1", self.url)
        return " ".join([self.command or host or self.prompt, *(self.args or ())])[:200]

    def seconds(self) -> float:
        return self.timeout or SECONDS.get(self.type, 60)


class Group(BaseModel):
    model_config = ConfigDict(defer_build=True)

    matcher: str | None = None
    hooks: list[Action]


@dataclass(frozen=True)
class Hook:
    event: str
    matcher: str
    action: Action
    source: str

    def covers(self, subject: str) -> bool:
        if self.matcher in ("", "*") or not EVENTS[self.event]:
            return True
        if NAMES.fullmatch(self.matcher):
            return subject in [name.strip() for name in re.split(r"[|,]", self.matcher)]
        return bool(re.search(self.matcher, subject))


def read_hooks(section: object, path: Path) -> list[Hook]:
    """Raises ValueError for any slip: running without a guard that the user wrote would be worse."""
    if not section:
        return []
    if not isinstance(section, dict):
        raise ValueError(f"{path}: hooks must be an object, with events for keys.")
    for event in section.keys() - EVENTS.keys():  # other agents have more events, but this is a typing slip
        if meant := [name for name in EVENTS if name.lower() == re.sub(r"[\W_]", "", event.lower())]:
            raise ValueError(f"{path}: hooks.{event} should be spelled {meant[0]}.")
    try:
        events = TypeAdapter(dict[str, list[Group]]).validate_python({e: section.get(e, []) for e in EVENTS})
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{path}: hooks.{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    return [
        checked(Hook(event, (group.matcher or "").strip(), action, str(path)))
        for event, groups in events.items()
        for group in groups
        for action in group.hooks
    ]


def checked(hook: Hook) -> Hook:
    where = f"{hook.source}: hooks.{hook.event}"
    if (needed := NEEDS.get(hook.action.type)) and not getattr(hook.action, needed).strip():
        raise ValueError(f'{where}: a hook of type {hook.action.type} needs "{needed}".')
    try:
        hook.covers("")
    except re.error as error:
        raise ValueError(f"{where}: the matcher {hook.matcher!r} is not a valid pattern: {error}.") from None
    return hook
