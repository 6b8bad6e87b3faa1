"""The one place that decides. Asking the user and running the call are the guard's job."""

import copy
import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Self

from minicoder.permissions.needs import file_needs, line_needs
from minicoder.permissions.rules import Need
from minicoder.settings import Mode, Settings
from minicoder.tool import Access, Call

SECRET = re.compile(r"/(\.env[^/]*|\.ssh|\.aws|secrets?\.\w+|[^/]*\.(pem|key))(/|$)", re.IGNORECASE)
PROTECTED = re.compile(r"/\.(git|claude|vscode|mcp\.json)(/|$)", re.IGNORECASE)  # rules and scripts


class Verdict(IntEnum):
    ALLOW = 0
    REVIEW = 1  # for the user to settle, or in auto mode a model
    ASK = 2  # for the user alone
    DENY = 3


@dataclass(frozen=True, order=True)
class Decision:
    verdict: Verdict
    reason: str


class Policy:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.mode = settings.mode
        self.parent: Self | None = None

    def decide(self, call: Call, access: Access) -> Decision:
        """Judge each need of the call. The strictest answer wins."""
        modes = self.modes()
        decision = max(
            self.judge(call, need, mode) for need in self.needs(access) for mode in modes
        )
        if call.verdict == "ask":
            decision = max(decision, Decision(Verdict.ASK, "a hook wants you to confirm it"))
        if "dontAsk" in modes and decision.verdict != Verdict.ALLOW:
            return Decision(Verdict.DENY, decision.reason)
        return decision

    def judge(self, call: Call, need: Need, mode: Mode) -> Decision:
        """The order of these steps is the policy."""
        for rule in self.settings.deny:
            if rule.covers(call.name, need, self.root):
                return Decision(Verdict.DENY, f"the deny rule {rule} covers {need.target}")
        if mode == "plan" and need.kind != "read" and not need.understood:
            return Decision(Verdict.DENY, "plan mode changes nothing")
        for rule in self.settings.ask:
            if rule.covers(call.name, need, self.root):
                return Decision(Verdict.ASK, f"the ask rule {rule} covers {need.target}")
        if need.kind == "unknown" and (self.settings.deny or self.settings.ask):
            return Decision(Verdict.ASK, f"we cannot tell whether `{need.target}` breaks a rule")
        if mode == "bypassPermissions":
            return Decision(Verdict.ALLOW, "bypassPermissions mode")
        if self.delicate(need):
            return Decision(Verdict.ASK, f"{need.target} is secret or protected")
        if call.verdict == "allow":
            return Decision(Verdict.ALLOW, "a hook allowed it")
        if any(rule.covers(call.name, need, self.root) for rule in self.settings.allow):
            return Decision(Verdict.ALLOW, "an allow rule covers it")
        if self.routine(need, mode):
            return Decision(Verdict.ALLOW, f"it is routine in {mode} mode")
        return Decision(Verdict.REVIEW, f"no rule allows {need.target}")

    def delicate(self, need: Need) -> bool:
        path = Path(need.target).as_posix().removeprefix(self.root.as_posix())
        pattern = {"read": SECRET, "write": PROTECTED}.get(need.kind)
        return bool(pattern and pattern.search(path))

    def routine(self, need: Need, mode: Mode) -> bool:
        if need.kind == "read" or (need.kind == "write" and mode == "acceptEdits"):
            return need.guessed or Path(need.target).is_relative_to(self.root)
        return need.guessed or need.understood

    def needs(self, access: Access) -> list[Need]:
        if access.kind == "run":
            return list(line_needs(access.target, self.root))
        if access.kind == "internal":
            return [Need("internal", access.target, understood=True)]
        if access.kind == "external":
            return [Need("external", access.target)]
        return list(file_needs(access.kind, self.root / access.target))

    def visible(self, path: str) -> bool:
        """Whether a search may show this file, although nobody has named it."""
        return self.decide(Call("", "Read", {}), Access("read", path)).verdict < Verdict.ASK

    def child(self, mode: Mode) -> Self:
        """A sub-agent's policy: the same rules, and a mode that binds it on top of ours."""
        child = copy.copy(self)
        child.parent = self
        child.mode = mode
        return child

    def modes(self) -> list[Mode]:
        inherited = self.parent.modes() if self.parent else []
        if self.mode == "bubble":  # it has no will of its own
            return inherited or ["default"]
        return [*inherited, self.mode]
