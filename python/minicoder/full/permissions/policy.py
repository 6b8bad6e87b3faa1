"""The one place that decides. Asking the user and running the call are the guard's job."""

import asyncio
import copy
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from minicoder.full.common.atomic import save
from minicoder.full.config.settings import Mode, Rule, Settings, parse_rule, parse_rules, read_file
from minicoder.full.permissions.needs import Explain, Need, file_need, line_needs, real
from minicoder.full.permissions.places import inside, protected, secret
from minicoder.full.permissions.risks import hidden_reach, lasting_loss
from minicoder.full.permissions.rules import ANY_EDIT, covers, evadable, grants, names, suggest
from minicoder.full.permissions.thorough import thoroughly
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
    delicate: bool = False  # for the user to answer each time: not a model, and not "always"


@dataclass(frozen=True)
class Deny:
    reason: str
    stop: str = ""  # a reason to end the whole run


Decision = Allow | Confirm | Deny
ALLOWED, DOUBTFUL, DELICATE, DENIED = range(4)


def strictness(decision: Decision) -> int:
    if isinstance(decision, Confirm):
        return DELICATE if decision.delicate else DOUBTFUL
    return DENIED if isinstance(decision, Deny) else ALLOWED


class Policy:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        readable: Iterable[Path] = (),
        shell: str = "bash",
        explain: Explain = thoroughly,
        simplify: Callable[[str], str] = str,  # gives a line that does the same, and is easier to judge
        keys: Sequence[str] = (),  # no checkpoint copies a file that holds one
    ) -> None:
        self.root, self.settings, self.mode = real(root), settings, settings.mode
        self.working = [self.root, *map(real, settings.directories)]
        self.library = [real(folder) for folder in readable]  # may be read, but is no place to work
        self.sources = [real(path) for path in settings.sources]
        self.explain = explain if Path(shell).stem in ("bash", "sh") else None
        self.simplify = simplify
        self.keys = keys
        self.for_turn: list[Rule] = []
        self.parent: Policy | None = None
        self.prompting = asyncio.Lock()

    def decide(self, tool: str, access: Access, call: Call | None = None) -> Decision:
        """Judge each need of the call, in each mode that binds this agent. The strictest answer wins."""
        call, modes = call or Call("", tool, {}), self.modes()
        line = access.target.strip() if access.kind == "run" else ""
        direct = self.needs(access)
        needs = [each for need in direct for each in self.reach(tool, need)]
        decisions = [self.judge(tool, need, mode, call, line) for need in needs for mode in modes]
        decisions += self.risks(tool, access, call, direct)
        if call.verdict == "ask":
            decisions.append(Confirm("a hook wants you to confirm it", delicate=True))
        decision = max(decisions, key=strictness)
        if isinstance(decision, Confirm) and "dontAsk" in modes:
            return Deny(f"{decision.reason}, and dontAsk mode asks nobody")
        return decision

    def judge(self, tool: str, need: Need, mode: Mode, call: Call, line: str = "") -> Decision:
        """The order of these steps is the policy."""
        settings, what = self.settings, need.target
        if rule := self.forbidding(settings.deny, tool, need, call):
            through = f", which `{need.by[:200]}` may reach" if need.by else ""
            return Deny(f"the deny rule {rule} covers {what or tool}{through}")
        changes = need.kind == "write" or (need.kind == "external" and not need.understood)
        if mode == "plan" and changes and call.verdict != "allow":
            return Deny("plan mode changes nothing until the user has approved a plan")
        unplanned = mode == "plan" and need.kind in ("run", "unknown") and not need.understood
        if unplanned and self.parent:  # it may start early
            return Deny(f"this sub-agent may only read, and {self.doubt(need, mode)}")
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
        if unplanned:  # whatever the allow rules say: `prettier --write` is an edit too
            return Confirm(f"this is plan mode, and {self.doubt(need, mode)}", delicate=True)
        for rule in (*settings.allow, *self.for_turn):
            if grants(rule, tool, need, line, self.root):
                return Allow(f"the allow rule {rule}")
        doubt = self.doubt(need, mode)
        return Confirm(doubt, delicate=secret(need)) if doubt else Allow(f"{mode} mode")

    def doubt(self, need: Need, mode: Mode) -> str:
        """Why to ask when no rule has spoken, or nothing if there is no need."""
        what = need.target
        match need.kind:
            case "read" if secret(need):
                return f"{what} may hold secrets"
            case "read" if not any(inside(what, folder) for folder in (*self.working, *self.library)):
                return f"{what} is outside the project"
            case "write" if not any(inside(what, folder) for folder in self.working):
                return f"it changes {what}, outside the project"
            case "write" if mode != "acceptEdits":
                return f"it changes {what}"
            case "run" if not need.understood:
                return f"`{what[:200]}` is not known to only read"
            case "unknown":
                return "what it would do cannot be told in advance"
            case "external":
                return "it uses another system"
        return ""

    def risks(self, tool: str, access: Access, call: Call, needs: list[Need]) -> Iterator[Confirm]:
        """Reasons to ask even if every need, taken alone, is allowed."""
        careful = call.verdict != "allow" and set(self.modes()) != {"bypassPermissions"}
        for need in needs:
            reason = hidden_reach(need, self.settings, self.root, secrets=careful)
            if reason:
                yield Confirm(reason, delicate=True)
                return
        allow = [*self.settings.allow, *self.for_turn]
        reason = lasting_loss(tool, access, call, needs, allow, self.root, self.keys) if careful else ""
        if reason:
            yield Confirm(reason)

    def needs(self, access: Access) -> list[Need]:
        if access.kind in ("read", "write"):
            return [file_need("read" if access.kind == "read" else "write", access.target)]
        if access.kind != "run":
            return [Need(access.kind, access.target, understood=access.read_only)]
        if not self.explain:
            return [Need("run", access.target), Need("unknown", "*")]
        trusted = self.root if self.settings.trusted else None
        return line_needs(self.simplify(access.target), self.root, trusted, self.explain)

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

    def suggest(self, tool: str, access: Access) -> list[Rule]:
        return suggest(tool, access, self.needs(access)[0], self.root)

    def remember(self, rule: Rule) -> None:
        """For later sessions too, except that a yes to one edit must not open the project for good."""
        self.settings.allow.append(rule)
        if self.settings.answers and rule != ANY_EDIT:
            file = read_file(self.settings.answers)  # afresh: another session may have added to it
            allow = [*(file.permissions.allow if file else ()), str(rule)]
            saved = {"version": 1, "permissions": {"allow": allow}}
            save(self.settings.answers, json.dumps(saved, indent=2).encode())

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

        def objection(file: str) -> int:
            need, call = file_need("read", file), Call("", "Read", {})
            return max(strictness(self.judge("Read", need, mode, call)) for mode in self.modes())

        found, approved = objection(str(path)), APPROVED.get()
        if found == DELICATE and approved and inside(real(path), real(approved)):
            return objection(approved) == DELICATE  # the user said yes to `.env`, not just to its folder
        return found < DELICATE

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
