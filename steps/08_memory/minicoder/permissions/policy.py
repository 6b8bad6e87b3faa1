"""The one place that decides. Asking the user and running the call are the guard's job."""

import asyncio
import copy
import json
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path

from minicoder.atomic import save
from minicoder.permissions.needs import Need, file_need, line_needs, real
from minicoder.permissions.places import inside, protected, secret
from minicoder.permissions.rules import covers, evadable, grants, names, suggest
from minicoder.settings import Mode, Rule, Settings, parse_rule, parse_rules, read_file
from minicoder.tool import Access, Call

MODES = {
    "default": "reading the project is free; the user is asked about the rest",
    "acceptEdits": "reading and editing the project are free; the user is asked about the rest",
    "plan": "explore and make a plan; change nothing until the user approves it",
    "auto": "a reviewer checks each call against what the user asked for",
    "dontAsk": "nobody can be asked, so whatever is not already allowed is denied",
    "bypassPermissions": "everything runs, unless a rule forbids it",
    "bubble": "you have the rights of the agent that started you",
}
APPROVED: ContextVar[str] = ContextVar("approved", default="")  # what the running call was allowed to read


@dataclass(frozen=True)
class Allow:
    reason: str


@dataclass(frozen=True)
class Confirm:
    reason: str
    always: tuple[Rule, ...] = ()  # the rules that would spare this question, if any could
    delicate: bool = False  # not for a model to answer


@dataclass(frozen=True)
class Deny:
    reason: str


Decision = Allow | Confirm | Deny


def strictest(decisions: list[Decision]) -> Decision:
    if denials := [each for each in decisions if isinstance(each, Deny)]:
        return denials[0]
    if not (asks := [each for each in decisions if isinstance(each, Confirm)]):
        return decisions[0] if decisions else Allow("it does nothing")
    always = dict.fromkeys(rule for each in asks for rule in each.always if all(a.always for a in asks))
    first = max(asks, key=lambda each: each.delicate)
    return replace(first, always=tuple(always))


class Policy:
    def __init__(
        self, root: Path, settings: Settings, readable: Iterable[Path] = (), shell: str = "bash"
    ) -> None:
        self.root, self.settings, self.mode = real(root), settings, settings.mode
        self.working = [self.root, *map(real, settings.directories)]
        self.library = [real(folder) for folder in readable]  # may be read, but is no place to work
        self.sources = [real(path) for path in settings.sources]
        self.understands_shell = Path(shell).stem in ("bash", "sh")
        self.for_turn: list[Rule] = []
        self.parent: Policy | None = None
        self.prompting = asyncio.Lock()

    def decide(self, tool: str, access: Access, call: Call | None = None) -> Decision:
        """Judge each need of the call, in each mode that binds this agent. The strictest answer wins."""
        call, modes = call or Call("", tool, {}), self.modes()
        line = access.target.strip() if access.kind == "run" else ""
        needs = [each for need in self.needs(access) for each in self.reach(tool, need)]
        decisions = [self.judge(tool, need, mode, call, line) for need in needs for mode in modes]
        if call.verdict == "ask":
            decisions.append(Confirm("a hook wants you to confirm it", delicate=True))
        decision = strictest(decisions)
        if isinstance(decision, Confirm) and "dontAsk" in modes:
            return Deny(f"{decision.reason}, and dontAsk mode asks nobody")
        return decision

    def judge(self, tool: str, need: Need, mode: Mode, call: Call, line: str = "") -> Decision:
        """The order of these steps is the policy."""
        settings, what = self.settings, need.target
        if rule := self.forbidding(settings.deny, tool, need, call):
            return Deny(f"the deny rule {rule} covers {what or tool}")
        if mode == "plan" and call.verdict != "allow" and changes(need):
            return Deny("plan mode changes nothing until the user has approved a plan")
        if mode == "plan" and self.parent and need.kind in ("run", "unknown") and not need.understood:
            return Deny("this sub-agent may run only what is known to change nothing")  # it may start early
        if rule := self.forbidding(settings.ask, tool, need, call):
            return Confirm(f"the ask rule {rule} covers {what or tool}", delicate=True)
        if need.kind == "unknown" and (rule := evadable([*settings.deny, *settings.ask], tool, need)):
            return Confirm(f"there is no telling whether it breaks the rule {rule}", delicate=True)
        if mode == "bypassPermissions":
            return Allow("bypassPermissions mode")
        if need.kind == "write" and protected(need, self.root, self.sources):
            return Confirm(f"{what} is protected", delicate=True)
        if call.verdict == "allow":
            return Allow("a hook allowed it")
        if rule := self.allowing(tool, need, line):
            return Allow(f"the allow rule {rule}")
        if not (doubt := self.doubt(need, mode)):
            return Allow(f"{mode} mode")
        return Confirm(doubt, suggest(tool, need, line, self.root), delicate=secret(need))

    def doubt(self, need: Need, mode: Mode) -> str:
        """Why to ask when no rule has spoken, or nothing if there is no need."""
        match need.kind:
            case "read" if secret(need):
                return f"{need.target} may hold secrets"
            case "read":
                near = any(inside(need.target, folder) for folder in (*self.working, *self.library))
                return "" if near else f"{need.target} is outside the project"
            case "write" if not any(inside(need.target, folder) for folder in self.working):
                return f"it changes {need.target}, outside the project"
            case "write":
                return "" if mode == "acceptEdits" else f"it changes {need.target}"
            case "run":
                return "" if need.understood else f"`{need.target[:200]}` is not known to only read"
            case "unknown":
                return "what it would do cannot be told in advance"
            case "external":
                return "it uses another system"
        return ""

    def needs(self, access: Access) -> list[Need]:
        if access.kind in ("read", "write"):
            return [file_need("read" if access.kind == "read" else "write", access.target)]
        if access.kind != "run":
            return [Need(access.kind, access.target, understood=access.read_only)]
        if not self.understands_shell:
            return [Need("run", access.target), Need("unknown", "*")]
        return line_needs(access.target, self.root, self.settings.trusted)

    def reach(self, tool: str, need: Need) -> Iterator[Need]:
        """`grep -r` and `rm -r` also touch what they do not name. Bring out the files that matter."""
        yield need
        rules = [rule for rule in (*self.settings.deny, *self.settings.ask) if not names(rule, tool)]
        if need.under and (rules or need.kind == "read"):
            if (paths := need.under()) is None:
                yield Need("unknown", "/")
            for each in (Need(need.kind, path, by=need.by) for path in paths or ()):
                if secret(each) or self.forbidding(rules, tool, each):
                    yield each

    def forbidding(self, rules: list[Rule], tool: str, need: Need, call: Call | None = None) -> Rule | None:
        arguments = call.input if call else None
        return next((rule for rule in rules if covers(rule, tool, need, self.root, True, arguments)), None)

    def allowing(self, tool: str, need: Need, line: str) -> Rule | None:
        rules = (*self.settings.allow, *self.for_turn)
        return next((rule for rule in rules if grants(rule, tool, need, line, self.root)), None)

    def remember(self, rules: Iterable[Rule]) -> None:
        """Allow these from now on, in later sessions too."""
        self.settings.allow += (rules := list(rules))
        if path := self.settings.answers:
            file = read_file(path)  # afresh: another session may have added to it
            allow = [*(file.permissions.allow if file and file.permissions else ()), *map(str, rules)]
            save(path, json.dumps({"version": 1, "permissions": {"allow": allow}}, indent=2).encode())

    def approve_for_turn(self, rules: str) -> None:
        self.for_turn += parse_rules(rules)

    def end_turn(self) -> None:
        self.for_turn.clear()

    def read_only(self, access: Access) -> bool:
        """Whether a call can change nothing. That is about order, not rights: `cat .env` still asks."""
        if access.kind != "run":
            return access.read_only
        return all(need.kind == "read" or need.understood for need in self.needs(access))

    def readable(self, path: Path) -> bool:
        """Whether to show a file that nobody named: not if a rule or its secrets speak against it."""

        def objection(need: Need) -> Decision | None:
            decision = strictest([self.judge("Read", need, m, Call("", "Read", {})) for m in self.modes()])
            return decision if isinstance(decision, Deny) or getattr(decision, "delicate", False) else None

        need, approved = file_need("read", str(path)), APPROVED.get()
        found = objection(need)
        if isinstance(found, Confirm) and approved and inside(need.target, real(approved)):
            # A yes counts only if the question was about this: Grep of `.env`, not Grep of its folder.
            return objection(file_need("read", approved)) is not None
        return found is None

    def hides(self, tool: str) -> bool:
        return any(names(rule, tool) and rule.specifier in ("", "*") for rule in self.settings.deny)

    def matches(self, rule: str, tool: str, call: Call, access: Access) -> bool:
        """For a hook's `if`. In doubt the answer is yes, because the hook may be a guard."""
        parsed = parse_rule(rule)
        return names(parsed, tool) and any(
            need.kind == "unknown" or self.forbidding([parsed], tool, need, call)
            for need in self.needs(access)
        )

    def child(self, mode: Mode | None = None) -> "Policy":
        """A sub-agent's policy: the same rules, and a mode of its own that binds it on top of ours."""
        child = copy.copy(self)
        child.parent, child.mode = self, mode or "bubble"
        return child

    def modes(self) -> list[Mode]:
        inherited = self.parent.modes() if self.parent else []
        return (inherited or ["default"]) if self.mode == "bubble" else [*inherited, self.mode]

    def describe(self) -> str:
        modes = self.modes()
        mode = next(m for m in ("plan", "dontAsk", "default", "auto", "acceptEdits", modes[0]) if m in modes)
        return f"Permission mode: {mode} ({MODES[mode]})."


def changes(need: Need) -> bool:
    return need.kind == "write" or (need.kind == "external" and not need.understood)
