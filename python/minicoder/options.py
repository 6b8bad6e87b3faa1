"""What can be chosen at the start, from the command line or from a program."""

import argparse
import atexit
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args

PermissionMode = Literal["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]
Guidance = Literal["auto", "on", "off"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
SOURCES = ("user", "project", "local")


@dataclass(frozen=True)
class Options:
    root: Path = field(default_factory=Path.cwd)
    model: str | None = None
    base_url: str | None = None
    protocol: str | None = None
    mock: bool = False
    effort: Effort | None = None
    context_window: int | None = None
    guide: Guidance = "auto"
    resume: str | None = None  # "" for the latest conversation
    fork_session: bool = False
    session_id: str | None = None
    system_prompt: str | None = None
    append_system_prompt: str = ""
    json_schema: dict[str, Any] | None = None
    max_turns: int | None = None
    max_budget_usd: float | None = None
    max_budget_tokens: int | None = None
    work_tokens: int | None = None
    permission_mode: PermissionMode | None = None
    allowed_tools: Sequence[str] = ()
    disallowed_tools: Sequence[str] = ()
    tools: Sequence[str] | None = None
    add_dir: Sequence[Path] = ()
    settings: Path | None = None
    setting_sources: Sequence[str] = SOURCES
    mcp_config: Sequence[Path] = ()
    strict_mcp_config: bool = False
    trust_project: bool = False
    sandbox: bool = False
    bare: bool = False


def count(typed: str) -> int:
    if not typed.isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number above 0")
    return int(typed)


def dollars(typed: str) -> float:
    if not float(typed) > 0:
        raise ValueError(typed)
    return float(typed)


def file_or_json(typed: str) -> Path:
    """JSON that is given in place of a name is put in a private file, until the program ends."""
    if not typed.lstrip().startswith("{"):
        return Path(typed)
    import tempfile  # slow to load, and seldom needed

    with tempfile.NamedTemporaryFile(prefix="command-line-", suffix=".json", delete=False) as file:
        file.write(os.fsencode(typed))
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return Path(file.name)


def file_text(typed: str) -> str:
    try:
        data = Path(typed).read_bytes()
        return data.decode(json.detect_encoding(data))
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {typed!r}: {error}") from None


def schema(typed: str) -> dict[str, Any]:
    written = typed if typed.lstrip().startswith("{") else file_text(typed)
    try:
        value = json.loads(written)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"it is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError("a schema is a JSON object")
    return value


def comma_list(typed: str) -> list[str]:
    return typed.replace(",", " ").split()


def mode_named(typed: str) -> str:
    return "default" if typed == "manual" else typed


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        "minicoder",
        usage="minicoder [prompt] [options]",
        description="A coding agent.",
        allow_abbrev=False,
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    made.add_argument("prompt", nargs="?", default="", help="the first thing to ask")
    made.add_argument("--thinking", action="store_true", help="show the model's reasoning")
    # claude-agent-sdk's way to ask for what is always so
    made.add_argument("--thinking=adaptive", action="store_true", help=argparse.SUPPRESS)
    made.add_argument(
        "--team", action="store_true", help="give the prompt to a planner, workers and a reviewer"
    )
    made.add_argument("--version", action="store_true", help="print the version")

    add = made.add_argument_group("without a terminal").add_argument
    add("--acp", action="store_true", help="serve an editor, by the Agent Client Protocol")
    add(
        "-p", "--print", action="store_true", help="answer once and exit; also reads standard input"
    )
    add(
        "--output-format",
        choices=["text", "json", "stream-json"],
        default="text",
        metavar="FORMAT",
        help="text, json or stream-json",
    )
    add(
        "--input-format",
        choices=["text", "stream-json"],
        metavar="FORMAT",
        help="text, to wait for it however long, or stream-json",
    )
    add(
        "--json-schema",
        type=schema,
        metavar="FILE",
        help="the answer's shape, as a file or as JSON",
    )
    add(
        "--permission-prompt-tool",
        choices=["stdio"],
        help="with stream-json input: ask the program for approvals",
    )
    add(
        "--include-partial-messages",
        action="store_true",
        help="with stream-json: replies as they arrive",
    )
    add("--verbose", action="store_true", help="with text: show calls and results too")

    add = made.add_argument_group("model").add_argument
    add("--model", help="a name, or sonnet, opus or haiku")
    add("--base-url", metavar="URL", help="any compatible server")
    add("--protocol", metavar="NAME", help="messages, responses, chat, bedrock or vertex")
    add("--mock", action="store_true", help="use the mock model, which needs no key")
    efforts = get_args(Effort)
    add("--effort", choices=efforts, metavar="LEVEL", help=", ".join(efforts))
    add(
        "--context-window",
        type=count,
        metavar="TOKENS",
        help="if it differs from the model's usual size",
    )
    add(
        "--guide",
        choices=get_args(Guidance),
        default="auto",
        help="lead a small model step by step",
    )

    add = made.add_argument_group("conversation").add_argument
    add(
        "-c",
        "--continue",
        dest="resume",
        action="store_const",
        const="",
        help="go on with the latest one here",
    )
    add(
        "-r",
        "--resume",
        nargs="?",
        const="?",
        metavar="ID",
        help="go on with this one, or pick from a list",
    )
    add("--fork-session", action="store_true", help="when resuming, work on a copy")
    add("--session-id", metavar="UUID", help="the id of a new conversation, or of the copy")
    add("--system-prompt", metavar="TEXT", help="replace a new conversation's role and tone")
    add(
        "--system-prompt-file",
        dest="system_prompt",
        type=file_text,
        metavar="FILE",
        help="likewise",
    )
    add(
        "--append-system-prompt",
        default="",
        metavar="TEXT",
        help="add to a new conversation's instructions",
    )
    add("--max-turns", type=count, metavar="N", help="replies to one prompt")
    add("--max-budget-usd", type=dollars, metavar="USD", help="stop once this much is spent")
    add("--max-budget-tokens", type=count, metavar="N", help="stop once this many are used")
    add(
        "--work-tokens", type=count, metavar="N", help="keep working until this much output is used"
    )

    add = made.add_argument_group("rights").add_argument
    modes = get_args(PermissionMode)
    add("--permission-mode", type=mode_named, choices=modes, metavar="MODE", help=", ".join(modes))
    add(
        "--dangerously-skip-permissions",
        dest="permission_mode",
        action="store_const",
        const="bypassPermissions",
        help="the same as the bypassPermissions mode",
    )
    add(
        "--allowedTools",
        "--allowed-tools",
        dest="allowed_tools",
        metavar="RULE",
        help="allow",
        **several,
    )
    add(
        "--disallowedTools",
        "--disallowed-tools",
        dest="disallowed_tools",
        metavar="RULE",
        help="deny",
        **several,
    )
    add("--tools", nargs="+", metavar="NAME", help="offer only these tools")
    add("--add-dir", type=Path, metavar="DIR", help="another folder to work in", **several)
    add("--settings", type=file_or_json, metavar="FILE", help="more settings, as a file or as JSON")
    add(
        "--setting-sources",
        type=comma_list,
        default=SOURCES,
        metavar="LIST",
        help="some of user,project,local",
    )
    add(
        "--mcp-config",
        type=file_or_json,
        metavar="FILE",
        help="more MCP servers, likewise",
        **several,
    )
    add("--strict-mcp-config", action="store_true", help="start no other MCP servers")
    add(
        "--trust-project",
        action="store_true",
        help="let this folder's own settings grant rights, this once",
    )
    add(
        "--bare",
        action="store_true",
        help="use none of this folder's own settings, hooks or instructions",
    )
    add("--sandbox", action="store_true", help="confine shell commands with bubblewrap")
    return made


def is_sentence(value: str) -> bool:
    """Several words, and among them one that is not spelled like a tool's name."""
    words = re.sub(r"\(.*\)", "", value, flags=re.DOTALL).split()
    if len(words) < 2:
        return False
    return any(not re.match(r"[A-Z*,]|mcp__", word) for word in words)


def swallowed_prompt(arguments: argparse.Namespace) -> str:
    """The option that took the prompt for more of its values, or nothing.

    As rules, "Write a summary" would allow Write.
    """
    if arguments.prompt:
        return ""
    lists = {
        "--allowedTools": arguments.allowed_tools,
        "--disallowedTools": arguments.disallowed_tools,
        "--tools": arguments.tools or [],
    }
    for option, values in lists.items():
        if any(is_sentence(value) for value in values[1:]):  # the first is surely its own
            return option
    return ""


def options_from(arguments: argparse.Namespace) -> Options:
    names = {each.name for each in fields(Options)}
    return Options(**{name: value for name, value in vars(arguments).items() if name in names})


def first_line(arguments: argparse.Namespace) -> str:
    """The prompt, as it would be typed."""
    prompt: str = arguments.prompt
    return f"/team {prompt}" if arguments.team else prompt
