"""Read and merge the settings files."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from minicoder.instructions import user_folder
from minicoder.messages import Json
from minicoder.permissions.rules import Rule, parse_rule

Mode = Literal["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions", "bubble"]


class Permissions(BaseModel, extra="forbid"):  # or a misspelt "deny" would forbid nothing
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []
    mode: Mode | None = Field(default=None, alias="defaultMode")


class SettingsFile(BaseModel):
    permissions: Permissions = Permissions()
    hooks: dict[str, list[Json]] = {}  # by event


@dataclass
class Settings:
    allow: list[Rule] = field(default_factory=list)
    ask: list[Rule] = field(default_factory=list)
    deny: list[Rule] = field(default_factory=list)
    mode: Mode = "default"
    hooks: list[Json] = field(default_factory=list)  # each file's section


def load_settings(root: Path, trusted: bool) -> Settings:
    """Anyone may have written a project's files. Until you trust them, they grant no rights."""
    settings = Settings()
    personal = user_folder() / "settings.json"
    for path in (personal, root / ".claude/settings.json", root / ".claude/settings.local.json"):
        try:
            file = SettingsFile.model_validate(json.loads(path.read_bytes()))
        except FileNotFoundError:
            continue
        except ValueError as error:  # to go on with fewer rules than were written would be worse
            raise ValueError(f"{path}: {error}") from None
        base = path.parent if path == personal else root
        settings.deny += [parse_rule(rule, base) for rule in file.permissions.deny]
        settings.ask += [parse_rule(rule, base) for rule in file.permissions.ask]
        if trusted or path == personal:
            settings.allow += [parse_rule(rule, base) for rule in file.permissions.allow]
            settings.mode = file.permissions.mode or settings.mode
            settings.hooks.append(file.hooks)
        elif file.hooks:  # we may not run them, and must not run without them
            raise ValueError(f"{path} has hooks. Read them, and then add --trust-project.")
    return settings
