"""A hook is a program of the user's. It gets JSON, and answers by its exit code and its output."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from pydantic import BaseModel

from minicoder import process
from minicoder.console import say
from minicoder.messages import Json
from minicoder.tools.programs import BASH

EVENTS = ("PreToolUse", "Stop")


class Command(BaseModel, extra="forbid"):  # a field that we ignored might be what makes it safe
    type: Literal["command"]
    command: str


class Group(BaseModel):
    matcher: str = ""
    hooks: list[Command]


@dataclass(frozen=True)
class Outcome:
    block: str = ""  # why not
    verdict: str = ""  # "allow" or "ask"
    input: Json | None = None  # new arguments for the call


class Hooks:
    def __init__(self, root: Path, sections: list[Json]) -> None:
        self.root = root
        self.groups: dict[str, list[Group]] = {event: [] for event in EVENTS}
        for section in sections:
            for event, groups in section.items():
                if event not in EVENTS:  # to go on without a guard would be worse
                    raise ValueError(f"This agent cannot run the {event} hooks in your settings.")
                self.groups[event] += [Group(**group) for group in groups]

    async def fire(self, event: str, fields: Json) -> Outcome:
        payload = {"hook_event_name": event, "cwd": str(self.root), **fields}
        tool = fields.get("tool_name")
        outcomes = []
        for group in self.groups[event]:
            if not tool or group.matcher == "*" or re.search(group.matcher, tool):
                outcomes += [await self.run(hook.command, payload) for hook in group.hooks]
        return combine(outcomes)

    async def run(self, command: str, payload: Json) -> Outcome:
        line = f'export CLAUDE_PROJECT_DIR="$PWD"; {command}'
        with TemporaryFile() as stdin, TemporaryFile() as stderr:
            stdin.write(json.dumps(payload).encode())
            stdin.seek(0)
            code, output = await process.run(
                [BASH, "-c", line], self.root, stdin.fileno(), stderr.fileno()
            )
            stderr.seek(0)
            complaint = stderr.read().decode(errors="replace").strip()
        if code == 2:
            return Outcome(block=complaint or f"`{command}` exited with code 2.")
        if code != 0:
            say(f"The hook `{command}` exited with code {code}, which blocks nothing. {complaint}")
        if output.lstrip().startswith("{"):
            try:
                return from_answer(json.loads(output))
            except ValueError:
                say(f"The hook `{command}` printed broken JSON, which blocks nothing.")
        return Outcome()


def from_answer(answer: Json) -> Outcome:
    answer = answer | answer.get("hookSpecificOutput", {})
    decision = answer.get("permissionDecision") or answer.get("decision") or ""
    if decision in ("deny", "block"):
        reason = answer.get("permissionDecisionReason") or answer.get("reason")
        return Outcome(block=reason or "No reason was given.")
    return Outcome(verdict=decision, input=answer.get("updatedInput"))


def combine(outcomes: list[Outcome]) -> Outcome:
    """The strictest answer wins. Of two rewrites, the later does."""
    verdicts = [outcome.verdict for outcome in outcomes]
    rewrites = [outcome.input for outcome in outcomes if outcome.input is not None]
    return Outcome(
        block="\n".join(outcome.block for outcome in outcomes if outcome.block),
        verdict="ask" if "ask" in verdicts else max(verdicts, default=""),
        input=rewrites[-1] if rewrites else None,
    )
