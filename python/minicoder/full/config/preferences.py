"""The keys of the settings files that are not about rules: models, prices, search and the like."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from minicoder.full.config.settings import Settings
from minicoder.full.config.settings_file import File, Permissions, Section
from minicoder.messages import Json


class Price(Section):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)

    def per_million(self) -> tuple[float, float, float, float]:
        """With no price for the cache, its tokens cost what other input does."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        return self.input, self.output, read, write


class Endpoint(Section):
    url: str
    model: str


class Folder(Section):
    folder: str


class MorePermissions(Permissions):
    disable_bypass_permissions_mode: Literal["disable"] | None = None
    disable_auto_mode: Literal["disable"] | None = None


class ServerPattern(Section):
    """One entry in a list of MCP servers that are allowed, or denied."""

    server_name: str | None = None
    server_command: list[str] | None = None
    server_url: str | None = None

    @model_validator(mode="after")
    def names_something(self) -> Self:
        if not (self.server_name or self.server_command or self.server_url):
            raise ValueError("it needs a serverName, a serverCommand or a serverUrl")
        return self


class Preferences(File):
    permissions: MorePermissions = Field(default_factory=MorePermissions)
    sandbox: Json = Field(default={})
    disabled_mcpjson_servers: list[str] = Field(default=[])
    env: dict[str, str] = Field(default={})
    model: str | None = None
    light_model: str | None = None
    role_models: dict[Literal["planner", "worker", "reviewer"], str] = Field(default={})
    context_window: int | None = Field(default=None, gt=0)
    prices: dict[str, Price] = Field(default={})
    embeddings: Literal["off", "local"] | Endpoint | Folder | None = None
    searxng_url: str | None = None
    disable_auto_mode: Literal["disable"] | None = None
    disable_skill_shell_execution: bool | None = None
    allowed_mcp_servers: list[ServerPattern] | None = None
    denied_mcp_servers: list[ServerPattern] = Field(default=[])
    allow_managed_mcp_servers_only: bool | None = None
    allowed_http_hook_urls: list[str] | None = None
    http_hook_allowed_env_vars: list[str] | None = None
    # These two are read only to refuse a start that would ignore them.
    available_models: list[str] | None = None
    strict_plugin_only_customization: bool | list[str] | None = None

    def limits(self) -> "Preferences":
        kept = Preferences()
        kept.permissions.ask = self.permissions.ask
        kept.permissions.deny = self.permissions.deny
        kept.permissions.default_mode = super().limits().permissions.default_mode
        kept.permissions.disable_bypass_permissions_mode = self.permissions.disable_bypass_permissions_mode
        kept.disable_auto_mode = self.disable_auto_mode
        kept.permissions.disable_auto_mode = self.permissions.disable_auto_mode
        kept.denied_mcp_servers = self.denied_mcp_servers
        if self.disable_skill_shell_execution:
            kept.disable_skill_shell_execution = True
        if self.sandbox.get("enabled"):
            kept.sandbox["enabled"] = True
        if self.sandbox.get("failIfUnavailable"):
            kept.sandbox["failIfUnavailable"] = True
        if self.fences_paths():
            kept.sandbox["filesystem"] = self.sandbox["filesystem"]
        return kept

    def fences_paths(self) -> bool:
        """Whether it wants the sandbox to keep commands from certain paths."""
        filesystem = self.sandbox.get("filesystem")
        if not isinstance(filesystem, dict):
            return False
        return bool(filesystem.get("denyRead") or filesystem.get("denyWrite"))


def preference_files(files: Iterable[File]) -> list[Preferences]:
    return [file for file in files if isinstance(file, Preferences)]


def preferences(settings: Settings) -> Preferences:
    """Of settings that were loaded with `shape=Preferences`. The stronger file wins, key by key."""
    merged: Json = {}
    for file in settings.files:
        for name, value in file:
            if name in File.model_fields or value is None:
                continue
            if isinstance(value, list):
                merged[name] = merged.get(name, []) + value
            elif isinstance(value, dict):
                merged[name] = merged.get(name, {}) | value
            else:
                merged[name] = value
    return Preferences.model_construct(**merged)  # each file has been checked already


def check_mode(settings: Settings, mode: str) -> None:
    for file in preference_files(settings.files):
        if mode == "bypassPermissions" and file.permissions.disable_bypass_permissions_mode:
            raise ValueError(f"Your settings rule out {mode} mode, with disableBypassPermissionsMode.")
        if mode == "auto" and (file.disable_auto_mode or file.permissions.disable_auto_mode):
            raise ValueError(f"Your settings rule out {mode} mode, with disableAutoMode.")
