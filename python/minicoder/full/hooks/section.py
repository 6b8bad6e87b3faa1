"""The `hooks` section of a settings file, checked. This module runs nothing, and knows nothing of trust."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from minicoder.tool import problems

OTHER_NAMES = {"Agent": "Task", "general": "general-purpose", "explore": "Explore", "plan": "Plan"}
TOOL_EVENTS = ("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure")
BLOCKING_EVENTS = (*TOOL_EVENTS, "UserPromptSubmit", "Stop", "SubagentStop")
# Each event, and the field of its input that a matcher is tried on.
EVENTS = {
    **dict.fromkeys(TOOL_EVENTS, "tool_name"),
    "SessionStart": "source",
    "SessionEnd": "reason",
    "UserPromptSubmit": "",
    "Stop": "",
    "SubagentStop": "agent_type",
    "PreCompact": "trigger",
    "Notification": "notification_type",
}
REQUIRED_FIELD = {"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt"}  # by type
MAX_NAME_CHARS = 200
LIST_OF_NAMES = re.compile(r"[\w\s|,-]+")  # any other matcher is a regular expression
URL = re.compile(
    r"""
    ^\w+://
    (?:[^/]*@)?        # a user and a password
    (?P<host>[^/?\#]*)
    .*                 # the path and the query
    """,
    re.VERBOSE,
)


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
    folder: Path | None = None  # where a command runs, if not in the project's root

    def name(self) -> str:
        # A URL's path and query often hold a secret, and this name reaches the model.
        host = URL.sub(r"\g<host>", self.url)
        what = self.command or host or self.prompt or self.type
        arguments = self.args or []
        return " ".join([what, *arguments])[:MAX_NAME_CHARS]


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

    def can_block(self) -> bool:
        return self.event in BLOCKING_EVENTS and not self.action.background

    def covers(self, subject: str) -> bool:
        if self.matcher in ("", "*") or not EVENTS[self.event]:
            return True
        names = [subject, OTHER_NAMES.get(subject, subject)]
        if LIST_OF_NAMES.fullmatch(self.matcher):
            return any(name.strip() in names for name in re.split(r"[|,]", self.matcher))
        return any(re.search(self.matcher, name) for name in names)


def read_hooks(section: object, path: Path) -> list[Hook]:
    """Raises ValueError for any slip: running without a guard that the user wrote would be worse."""
    section = section or {}
    if not isinstance(section, dict) or not all(isinstance(event, str) for event in section):
        raise ValueError(f"{path}: hooks must be an object, with events for keys.")
    check_spelling(section, path)
    known = {event: groups for event, groups in section.items() if event in EVENTS}
    if not known:
        return []
    try:
        events = TypeAdapter(dict[str, list[Group]]).validate_python(known)
    except ValidationError as error:
        raise ValueError(f"{path}: hooks.{problems(error)}.") from None
    hooks = []
    for event, groups in events.items():
        for group in groups:
            matcher = (group.matcher or "").strip()
            hooks += [checked(Hook(event, matcher, action, str(path))) for action in group.hooks]
    return hooks


def check_spelling(events: Iterable[str], path: Path) -> None:
    """An unknown event may be another agent's, but a near miss is a slip."""
    spellings = {event.lower(): event for event in EVENTS}
    for event in events:
        letters = re.sub(r"[\W_]", "", event.lower())
        meant = spellings.get(letters, event)
        if meant != event:
            raise ValueError(f"{path}: hooks.{event} should be spelled {meant}.")


def checked(hook: Hook) -> Hook:
    where = f"{hook.source}: hooks.{hook.event}"
    needed = REQUIRED_FIELD.get(hook.action.type)
    if needed and not getattr(hook.action, needed).strip():
        raise ValueError(f'{where}: a hook of type {hook.action.type} needs "{needed}".')
    try:
        hook.covers("")
    except re.error as error:
        raise ValueError(f"{where}: the matcher {hook.matcher!r} is not a valid pattern: {error}.") from None
    return hook
