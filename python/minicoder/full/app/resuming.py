"""What a conversation may not do outlasts the process: its mode, its choice of tools, its sandbox.

They are kept in a small file beside the transcript. Nothing in it can grant a right.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from minicoder.full.agents.definitions import tool_names
from minicoder.full.agents.subagent import Spec
from minicoder.full.app.project import Project
from minicoder.full.common.atomic import save
from minicoder.full.common.transcript import Transcript
from minicoder.full.config.rule_text import parse_allowed, parse_rules
from minicoder.full.permissions.plan import switch
from minicoder.messages import is_reminder, text_of
from minicoder.settings import Mode
from minicoder.tool import Tool

SUFFIX = ".restrictions"
STRICTEST_FIRST: tuple[Mode, ...] = (
    "plan",
    "dontAsk",
    "default",
    "bubble",
    "acceptEdits",
    "auto",
    "bypassPermissions",
)
MODE_LINE = re.compile(rf"^Permission mode: ({'|'.join(STRICTEST_FIRST)}) \(", re.MULTILINE)


class Saved(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: Literal[1] = 1
    mode: Mode | None = None
    disallowed_tools: list[str] = []
    tools: list[str] | None = None
    sandbox: bool = False


class Restrictions:
    def __init__(self, project: Project, transcript: Transcript) -> None:
        """The rules apply at once, since they decide which tools there are. The mode does not, yet."""
        self.project = project
        self.transcript = transcript
        self.path = transcript.path.with_suffix(SUFFIX)
        self.saved = read(self.path) if self.path.exists() else Saved(mode=mode_last_told(transcript))
        self.restore_deny_rules()
        self.sandboxed = self.saved.sandbox or project.options.sandbox
        if self.sandboxed and not project.launcher:  # it can only be set up at the start
            project.policy.unconfined = True
            project.tell("This conversation had --sandbox. Until you start with it, every command asks.")
        self.disallowed = [str(rule) for rule in parse_rules(" ".join(project.options.disallowed_tools))]
        self.tools = self.saved.tools
        if project.options.tools:
            self.tools = list(tool_names(list(project.options.tools)))
        elif self.tools:
            project.tell(f"Still in force: --tools {' '.join(self.tools)}. To lift it: --tools default")
        if self.tools == ["default"]:
            self.tools = None

    def restore_deny_rules(self) -> None:
        """A new `--disallowedTools` adds to the old. Only allowing the very same rule lifts one."""
        project = self.project
        options = project.options
        allowed, _ = parse_allowed(" ".join(options.allowed_tools))
        named_now = allowed + parse_rules(" ".join(options.disallowed_tools))
        rules = [rule for rule in parse_rules(" ".join(self.saved.disallowed_tools)) if rule not in named_now]
        if not rules:
            return
        written = [str(rule) for rule in rules]
        project.settings.deny += rules
        project.options = replace(options, disallowed_tools=[*options.disallowed_tools, *written])
        project.tell(f"Still denied: {', '.join(written)}. To lift a rule, name it in --allowedTools.")

    def restore_mode(self) -> None:
        """The stricter of then and now, unless the mode now is the one that the command line chose."""
        policy = self.project.policy
        mode = self.saved.mode
        if mode is None or policy.mode == self.project.options.permission_mode:
            return
        if STRICTEST_FIRST.index(mode) < STRICTEST_FIRST.index(policy.mode):
            switch(policy, mode)
            self.project.tell(f"This conversation is still in {mode} mode. See --permission-mode.")

    def offered(self, tools: Sequence[Tool]) -> list[Tool]:
        if self.tools is None:
            return list(tools)
        chosen = Spec("", "", tools=tuple(self.tools))
        return [tool for tool in tools if chosen.allows(tool.name)]

    def save(self) -> None:
        mode = self.project.policy.mode
        now = Saved(mode=mode, disallowed_tools=self.disallowed, tools=self.tools, sandbox=self.sandboxed)
        if now != self.saved and self.transcript.header:  # with no header, there is nothing to resume
            save(self.path, now.model_dump_json().encode())
            self.path.chmod(0o600)
            self.saved = now


def read(path: Path) -> Saved:
    try:
        return Saved.model_validate_json(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ValueError(
            f"{path} says what this conversation may not do, but it is damaged or from a newer Minicoder. "
            "Upgrade, or delete it to go on without its --disallowedTools, --tools and --sandbox."
        ) from error


def mode_last_told(transcript: Transcript) -> Mode | None:
    """For a transcript with no file beside it: the model is told of every change of mode."""
    if not transcript.header:
        return None
    told = MODE_LINE.findall(transcript.system)[:1]
    for message in transcript.history.messages:
        if message["role"] == "user":
            told += MODE_LINE.findall(text_of(filter(is_reminder, message["content"])))
    return told[-1] if told else None
