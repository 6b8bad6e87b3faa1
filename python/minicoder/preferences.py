"""The keys of the settings files that only the full agent reads: models, prices, search and the like."""

from typing import Literal

from pydantic import Field

from minicoder.messages import Json
from minicoder.settings import File, Permissions, Section, Settings


class Price(Section):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)

    def per_million(self) -> tuple[float, float, float, float]:
        """With no price for the cache, its tokens cost what other input does."""
        read, write = (self.input if each is None else each for each in (self.cache_read, self.cache_write))
        return self.input, self.output, read, write


class Endpoint(Section):
    url: str
    model: str


class Folder(Section):
    folder: str


class MorePermissions(Permissions):
    disable_bypass_permissions_mode: Literal["disable"] | None = None


class Preferences(File):
    permissions: MorePermissions = Field(default_factory=MorePermissions)
    sandbox: Json = Field(default_factory=dict)
    disabled_mcpjson_servers: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    model: str | None = None
    light_model: str | None = None
    role_models: dict[Literal["planner", "worker", "reviewer"], str] = Field(default_factory=dict)
    context_window: int | None = Field(default=None, gt=0)
    prices: dict[str, Price] = Field(default_factory=dict)
    embeddings: Literal["off", "local"] | Endpoint | Folder | None = None
    searxng_url: str | None = None

    def limits(self) -> File:
        kept = {"ask", "deny", "disable_bypass_permissions_mode"}
        rules = self.permissions.model_dump(by_alias=True, include=kept)
        sandbox = {"enabled": True} if self.sandbox.get("enabled") else {}
        return Preferences.model_validate({"permissions": rules, "sandbox": sandbox})


def preferences(settings: Settings) -> Preferences:
    """Of settings that were loaded with `shape=Preferences`. The stronger file wins, key by key."""
    merged: Json = {}
    for file in settings.files:
        for name, value in file:
            if name in File.model_fields or value is None:
                continue
            if isinstance(value, list):
                value = merged.get(name, []) + value
            merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return Preferences().model_copy(update=merged)


def check_mode(settings: Settings, mode: str) -> None:
    banned = any(
        getattr(file.permissions, "disable_bypass_permissions_mode", None) for file in settings.files
    )
    if banned and mode == "bypassPermissions":
        raise ValueError("Your settings rule out bypassPermissions mode, with disableBypassPermissionsMode.")
