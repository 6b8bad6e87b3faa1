"""The keys of a settings file that have no effect here, and why."""

from collections.abc import Iterator

from pydantic import BaseModel

from minicoder.messages import Json

NO_SUCH_SETTING = "Minicoder has no such setting"
NO_PLUGINS = "Minicoder loads no plugins"
REASONS = {
    "statusLine": "Minicoder draws its own status line",
    "extraKnownMarketplaces": NO_PLUGINS,
    "enableAllProjectMcpServers": "trusting a project starts its servers",
    "enabledMcpjsonServers": "trusting a project starts its servers",
}
MANAGED_ONLY = (
    "allowManagedHooksOnly",
    "allowManagedPermissionRulesOnly",
    "allowManagedMcpServersOnly",
    "availableModels",
    "strictPluginOnlyCustomization",
)


def unknown_keys(data: Json, checked: BaseModel, prefix: str = "") -> Iterator[str]:
    """`checked` is what was made of `data`."""
    names = {field.alias: name for name, field in type(checked).model_fields.items()}
    for key, value in data.items():
        if key == "$schema":  # it is there for editors
            continue
        if key == "enabledPlugins" and isinstance(value, dict):
            for plugin, enabled in value.items():
                if enabled:
                    yield f"the plugin {plugin}: {NO_PLUGINS}"
        elif key not in names:
            yield f"{prefix}{key}: {REASONS.get(key, NO_SUCH_SETTING)}"
        elif key == "sandbox":
            for inner in value:
                if inner not in ("enabled", "failIfUnavailable"):
                    yield f"sandbox.{inner}: the sandbox can only be on or off"
        elif isinstance(getattr(checked, names[key]), BaseModel):
            yield from unknown_keys(value, getattr(checked, names[key]), f"{prefix}{key}.")


def keys_set(file: BaseModel) -> Json:
    """What a file sets, with the keys of `permissions` beside the others."""
    keys = file.model_dump(by_alias=True, exclude_defaults=True)
    for key, value in keys.pop("permissions", {}).items():
        keys[f"permissions.{key}"] = value
    return keys


def keys_lost(file: BaseModel, kept: BaseModel) -> list[str]:
    remaining = keys_set(kept)
    return [key for key in keys_set(file) if key not in remaining]
