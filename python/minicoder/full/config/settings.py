"""Read and merge the settings files. This module knows how a rule is spelled, but not what it matches."""

import difflib
import hashlib
import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from minicoder.full.common.encoding import decode
from minicoder.messages import Json

Mode = Literal["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions", "bubble"]

MAX_FILE_BYTES = 4_000_000
MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
RULE = re.compile(r"([\w*.-]+)(?:\(([^\0]+)\))?", re.ASCII)
VITAL = ("permissions", "deny", "ask", "hooks")  # a slip in one of these keys would drop a guard


@dataclass(frozen=True)
class Rule:
    tool: str
    specifier: str = ""
    base: Path | None = None  # where `/x` starts, if not at the project root

    def __str__(self) -> str:
        return f"{self.tool}({self.specifier})" if self.specifier else self.tool


def agent_name(written: str) -> str:
    return written.lower().removesuffix("-purpose")  # general-purpose is general


def parse_rule(text: str, base: Path | None = None) -> Rule:
    found = RULE.fullmatch(text.strip().replace("\xa0", " "))  # as pasted from a web page
    if not found or (found[2] or "").isspace() or re.search(r"^[^(]*\)[\s,]*[A-Z]\w*\(", found[2] or ""):
        raise ValueError(f"{text!r} is not a rule. Write one Tool or Tool(specifier), such as Bash(ls *)")
    tool, specifier = "Agent" if found[1] == "Task" else found[1], (found[2] or "").strip()
    return Rule(tool, agent_name(specifier) if tool == "Agent" and ":" not in specifier else specifier, base)


def parse_rules(text: str) -> list[Rule]:
    """Several rules, as on a command line: `Read, Bash(git log *) Edit`."""
    return [parse_rule(each) for each in re.findall(r"[^\s,(]+\(.*?\)(?=[\s,]|$)|[^\s,]+", text)]


class Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, coerce_numbers_to_str=True)


RuleText = Annotated[str, AfterValidator(lambda text: str(parse_rule(text)))]


class Permissions(Section):
    allow: list[RuleText] = []
    ask: list[RuleText] = []
    deny: list[RuleText] = []
    default_mode: Literal[Mode, "manual"] | None = None
    additional_directories: list[str] = []


class File(Section):
    permissions: Permissions = Field(default_factory=Permissions)
    hooks: Json | None = None
    disable_all_hooks: bool | None = None
    allow_managed_hooks_only: bool = False
    allow_managed_permission_rules_only: bool = False

    def limits(self) -> "File":
        """The part that only takes rights away."""
        rules = Permissions(ask=self.permissions.ask, deny=self.permissions.deny)
        if self.permissions.default_mode == "plan":
            rules.default_mode = "plan"
        return File(permissions=rules)


@dataclass
class Settings:
    trusted: bool = False
    allow: list[Rule] = field(default_factory=list)
    ask: list[Rule] = field(default_factory=list)
    deny: list[Rule] = field(default_factory=list)
    mode: Mode = "default"
    directories: list[Path] = field(default_factory=list)
    hooks: list[tuple[Json, Path]] = field(default_factory=list)
    disable_all_hooks: bool = False  # the managed ones too
    managed_hooks_only: bool = False
    managed_rules_only: bool = False  # no other allow rule counts
    managed: dict[Path, File] = field(default_factory=dict)  # what an administrator wrote
    files: list[File] = field(default_factory=list)  # what counts of each, the weakest first
    held_back: list[str] = field(default_factory=list)  # what trusting the folder would switch on
    warnings: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)  # whoever can write here can change the rules
    answers: Path | None = None  # where "always" answers are kept


def project_file(state: Path, root: Path, name: str) -> Path:
    """A place for what the user said about a project, where the project cannot have put anything."""
    return state / "permissions" / hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24] / name


def user_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "settings.json"


def project_files(folder: Path) -> list[Path]:
    return [folder / ".claude" / "settings.json", folder / ".claude" / "settings.local.json"]


def managed_folder() -> Path:
    return Path(MANAGED.get(sys.platform, "/etc/claude-code"))


def managed_files() -> list[Path]:
    """An administrator's files, the weakest first."""
    paths = [managed_folder() / "managed-settings.json"]
    more = managed_folder() / "managed-settings.d"
    if more.is_dir():
        for path in sorted(more.iterdir()):  # unlike glob, this fails aloud if the folder cannot be read
            if path.suffix == ".json" and not path.name.startswith("."):
                paths.append(path)
    return paths


def load_settings(
    root: Path,
    trusted: bool,
    state: Path | None = None,
    extra: Path | None = None,
    shape: type[File] = File,
    *,
    bare: bool = False,  # leave out the project's files
) -> Settings:
    """Raises ValueError for any slip: running with fewer rules than the user wrote would be worse."""
    if extra and not extra.exists():
        raise ValueError(f"{extra} does not exist.")
    user, managed = user_file(), managed_files()
    project = [] if bare else project_files(root)
    answers = state and project_file(state, root, "allowed.json")
    paths = [path for path in dict.fromkeys((answers, user, *project, extra, *managed)) if path]
    settings = Settings(trusted, answers=answers, sources=[*paths, managed_folder()])
    if state:
        settings.sources.append(state)
    for path in paths:  # the weakest first
        file = read_file(path, shape)
        if not file:
            continue
        if path in managed:
            settings.managed[path] = file
        elif path in project and path not in (user, extra):
            file = restrict(file, path, settings)
        merge(settings, file, path, root, base=user.parent if path == user else None)
    put_managed_first(settings)
    return settings


def put_managed_first(settings: Settings) -> None:
    """Nobody else can switch off an administrator's hooks, or grant what they keep to themselves."""
    files = settings.managed.values()
    if settings.disable_all_hooks or any(file.allow_managed_hooks_only for file in files):
        settings.managed_hooks_only = True
        settings.hooks = [(section, path) for section, path in settings.hooks if path in settings.managed]
    if not any(file.disable_all_hooks for file in files):
        settings.disable_all_hooks = False
    if any(file.allow_managed_permission_rules_only for file in files):
        settings.managed_rules_only = True
        settings.allow = [parse_rule(text) for file in files for text in file.permissions.allow]


def restrict(file: File, path: Path, settings: Settings) -> File:
    """Anyone may have written a project's files. Until it is trusted, they can only take rights away."""
    rules = file.permissions
    if rules.default_mode in ("auto", "bypassPermissions"):
        settings.warnings.append(f"{path}: ignored {rules.default_mode}, a mode that only you can choose.")
        rules.default_mode = None
    if settings.trusted:
        return file
    wishes = rules.model_dump(by_alias=True, exclude={"ask", "deny"})
    wishes |= file.model_dump(by_alias=True, exclude={"permissions"})
    for key, value in wishes.items():
        if value:
            settings.held_back.append(f"{path.name}: {key} {json.dumps(value)}")
    return file.limits()


def merge(settings: Settings, file: File, path: Path, root: Path, base: Path | None) -> None:
    rules = file.permissions
    settings.allow += [parse_rule(text, base) for text in rules.allow]
    settings.ask += [parse_rule(text, base) for text in rules.ask]
    settings.deny += [parse_rule(text, base) for text in rules.deny]
    settings.directories += [root / os.path.expanduser(each) for each in rules.additional_directories]
    settings.hooks += [(file.hooks, path)] if file.hooks else []
    if rules.default_mode:
        settings.mode = "default" if rules.default_mode == "manual" else rules.default_mode
    if file.disable_all_hooks is not None:
        settings.disable_all_hooks = file.disable_all_hooks
    settings.files.append(file)


def read_file(path: Path, shape: type[File] = File) -> File | None:
    if not os.path.lexists(path):
        return None
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is not a file of at most {MAX_FILE_BYTES:,} bytes")
        text = decode(path.read_bytes())
        return check(text, shape) if text.strip() else None
    except json.JSONDecodeError as error:
        hint = " (JSON allows no comments, and no comma before a bracket)" if "Expecting" in error.msg else ""
        raise ValueError(f"{path}, line {error.lineno}: {error.msg}{hint}.") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path}: it is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}.") from None


def check(text: str, shape: type[File]) -> File:
    def slip(cause: str, trail: Sequence[object]) -> json.JSONDecodeError:
        """Parsed JSON has no line numbers, so follow the keys through the text."""
        position = 0
        for step in trail:
            position = max(position, text.find(json.dumps(step, ensure_ascii=False), position + 1))
        return json.JSONDecodeError(cause, text, position)

    def unique(pairs: list[tuple[str, Any]]) -> Json:
        seen: Json = {}
        for key, value in pairs:
            if key in seen:
                raise slip(f'"{key}" appears twice, and the second would replace the first', [key, key])
            seen[key] = value
        return seen

    data = json.loads(text, object_pairs_hook=unique)
    if not isinstance(data, dict):
        raise slip("settings must be a JSON object", [])
    try:
        file = shape.model_validate(data)
    except ValidationError as error:
        found = error.errors()[-1]
        cause = f"{'.'.join(map(str, found['loc']))}: {found['msg'].removeprefix('Value error, ')}"
        raise slip(cause, [*found["loc"], found["input"]]) from None
    for key in (*(data.keys() - {"permissions", "hooks"}), *data.get("permissions", ())):
        meant = difflib.get_close_matches(key.lower(), VITAL, 1, 0.75)
        if meant and (key in data or key not in ("deny", "ask")):
            place = "inside permissions" if meant[0] in ("deny", "ask") else "at the top level"
            raise slip(f'"{key}" would be ignored. Write "{meant[0]}", {place}', [key])
    return file
