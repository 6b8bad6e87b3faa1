"""One settings file: its shape, and reading it so that every slip is named, with its line."""

import difflib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from minicoder.full.common.encoding import decode
from minicoder.full.common.unused import Report, Unused, unreported
from minicoder.full.config.rule_text import about_malformed, is_rule, parse_rule
from minicoder.full.config.unused_keys import unknown_keys
from minicoder.messages import Json
from minicoder.settings import Mode

MAX_FILE_BYTES = 4_000_000
VITAL = ("permissions", "deny", "ask", "hooks")  # a slip in one of these keys would drop a guard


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


def read_file(path: Path, shape: type[File] = File, report: Report = unreported) -> File | None:
    if not os.path.lexists(path):
        return None
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is not a file of at most {MAX_FILE_BYTES:,} bytes")
        text = decode(path.read_bytes())
        if not text.strip():
            return None
        data = parse(text)
        malformed = take_malformed_allow_rules(data)
        file = check(data, text, shape)
    except json.JSONDecodeError as error:
        hint = " (JSON allows no comments, and no comma before a bracket)" if "Expecting" in error.msg else ""
        raise ValueError(f"{path}, line {error.lineno}: {error.msg}{hint}.") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path}: it is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}.") from None
    if malformed:
        report(Unused(path, about_malformed(malformed), urgent=True))
    for words in unknown_keys(data, file):
        report(Unused(path, words))
    return file


def parse(text: str) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        seen: Json = {}
        for key, value in pairs:
            if key in seen:
                raise slip(f'"{key}" appears twice, and the second would replace the first', text, [key, key])
            seen[key] = value
        return seen

    data = json.loads(text, object_pairs_hook=unique)
    if not isinstance(data, dict):
        raise slip("settings must be a JSON object", text, [])
    return data


def take_malformed_allow_rules(data: Json) -> list[str]:
    """Without one of these the agent only asks more often, so it need not stop the start."""
    match data:
        case {"permissions": {"allow": list(rules)}}:
            malformed = [rule for rule in rules if isinstance(rule, str) and not is_rule(rule)]
            data["permissions"]["allow"] = [rule for rule in rules if rule not in malformed]
            return malformed
    return []


def check(data: Json, text: str, shape: type[File]) -> File:
    try:
        file = shape.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[-1]
        place = ".".join(str(step) for step in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        raise slip(f"{place}: {cause}", text, [*problem["loc"], problem["input"]]) from None
    for key in data:
        if key not in ("permissions", "hooks"):
            refuse_near_miss(key, text)
    for key in data.get("permissions", ()):
        if key not in ("deny", "ask"):
            refuse_near_miss(key, text)
    return file


def refuse_near_miss(key: str, text: str) -> None:
    """An unknown key is only listed. That is not enough for a vital one, misspelled or misplaced."""
    meant = difflib.get_close_matches(key.lower(), VITAL, n=1, cutoff=0.75)
    if meant:
        place = "inside permissions" if meant[0] in ("deny", "ask") else "at the top level"
        raise slip(f'"{key}" would be ignored. Write "{meant[0]}", {place}', text, [key])


def slip(cause: str, text: str, trail: Sequence[object]) -> json.JSONDecodeError:
    """Parsed JSON has no line numbers, so follow the keys through the text."""
    position = 0
    for step in trail:
        found = text.find(json.dumps(step, ensure_ascii=False), position + 1)
        position = max(position, found)
    return json.JSONDecodeError(cause, text, position)
