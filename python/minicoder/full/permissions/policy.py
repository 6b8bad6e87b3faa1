"""The book's Policy, with a closer reading of calls and rules. It still only decides."""

import asyncio
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from minicoder.full.common.atomic import save
from minicoder.full.common.placed import folder_of, from_root
from minicoder.full.config.rule_text import parse_rule
from minicoder.full.config.settings import Settings
from minicoder.full.config.settings_file import read_file
from minicoder.full.permissions.heredocs import without_heredoc
from minicoder.full.permissions.line_needs import line_needs
from minicoder.full.permissions.needs import Hidden, Need, file_need, real, unknown
from minicoder.full.permissions.places import inside, protected, secret
from minicoder.full.permissions.reach import across_project
from minicoder.full.permissions.risks import hidden_reach, unapproved_loss
from minicoder.full.permissions.rules import ANY_EDIT, evadable, forbidding, grants, names, unlimited
from minicoder.full.permissions.undo import why_lost
from minicoder.permissions import policy as book
from minicoder.permissions.policy import Decision, Verdict
from minicoder.permissions.rules import Need as AnyNeed
from minicoder.permissions.rules import Rule
from minicoder.settings import Mode
from minicoder.tool import Access, Call

MODES: dict[Mode, str] = {  # the strictest first
    "plan": "explore and make a plan; change nothing until the user approves it",
    "dontAsk": "nobody can be asked, so whatever is not already allowed is denied",
    "default": "reading the project is free; the user is asked about the rest",
    "auto": "a reviewer checks each call against what the user asked for",
    "acceptEdits": "reading and editing the project are free; the user is asked about the rest",
    "bypassPermissions": "everything runs, unless a rule forbids it",
}
DOUBTS = (Verdict.REVIEW, Verdict.ASK)


class Ruling(Decision):
    """Ranked by verdict alone, so that of equally strict reasons the user hears the first."""

    def __lt__(self, other: Decision) -> bool:
        return self.verdict < other.verdict

    def __gt__(self, other: Decision) -> bool:
        return self.verdict > other.verdict


@dataclass(frozen=True, kw_only=True)
class WholeCall(AnyNeed):
    """A call's last need. Some risks show only when all the others are seen together."""

    access: Access
    needs: list[Need]


class Policy(book.Policy):
    settings: Settings

    def __init__(
        self,
        root: Path,
        settings: Settings,
        readable: Iterable[Path] = (),
        shell: str = "bash",
        keys: Sequence[str] = (),  # no checkpoint copies a file that holds one
        *,
        unconfined: bool = False,  # a sandbox is wanted, and there is none
    ) -> None:
        super().__init__(root.resolve(), settings)
        self.folder = real(root)  # the root, spelled as the targets of needs are
        self.working = [self.folder, *map(real, settings.directories)]
        self.library = [real(folder) for folder in readable]  # may be read, but is no place to work
        self.sources = [real(path) for path in settings.sources]
        self.knows_shell = Path(shell).stem in ("bash", "sh")
        self.keys = keys
        self.unconfined = unconfined
        self.for_turn: list[Rule] = []
        self.prompting = asyncio.Lock()

    def needs(self, access: Access) -> list[AnyNeed]:
        needs = self.direct_needs(access)
        if access.kind == "run":
            line = self.whole_line(access)
            needs = [replace(need, line=line) for need in needs]
        return [*needs, WholeCall(access.kind, access.target, access=access, needs=needs)]

    def whole_line(self, access: Access) -> str:
        """What a rule for exactly this command must say."""
        return from_root(access.target.strip(), folder_of(access, self.root), self.root)

    def direct_needs(self, access: Access) -> list[Need]:
        if access.kind in ("read", "write"):
            return [file_need(access.kind, access.target)]
        if access.kind != "run":
            return [Need(access.kind, access.target, understood=access.read_only)]
        if not self.knows_shell:
            return [Need("run", access.target), unknown(Hidden.COMMAND)]
        trusted = self.folder if self.settings.trusted else None
        folder = folder_of(access, self.root)
        start = self.folder if folder == self.root else real(folder)
        needs = line_needs(without_heredoc(access.target), start, trusted)
        if start == self.folder:
            return needs
        return [across_project(need, self.folder) for need in needs]

    def judge(self, call: Call, need: AnyNeed, mode: Mode) -> Decision:
        if isinstance(need, WholeCall):
            ruling = self.judge_risks(call, need, mode)
        else:
            assert isinstance(need, Need)
            ruling = max(self.judge_alone(call, each, mode) for each in self.reach(call.name, need))
        if ruling.verdict in DOUBTS and "dontAsk" in self.modes():  # `decide` will make it a denial
            return Ruling(ruling.verdict, f"{ruling.reason}, and dontAsk mode asks nobody")
        return ruling

    def judge_alone(self, call: Call, need: Need, mode: Mode) -> Ruling:
        """The book's steps, in its order. Plan mode asks about a command, and a secret can be allowed."""
        settings = self.settings
        what = need.target or call.name
        hook_allows = call.verdict == "allow"
        changes = need.kind == "write" or (need.kind == "external" and not need.understood)
        unplanned = mode == "plan" and need.kind in ("run", "unknown") and not need.understood

        rule = forbidding(settings.deny, call.name, need, self.folder, call.input)
        if rule:
            through = f", which `{need.by[:200]}` may reach" if need.by else ""
            return Ruling(Verdict.DENY, f"the deny rule {rule} covers {what}{through}")
        if mode == "plan" and changes and not hook_allows:
            return Ruling(Verdict.DENY, "plan mode changes nothing until the user has approved a plan")
        if unplanned and self.parent:  # it may start early
            return Ruling(Verdict.DENY, f"this sub-agent may only read, and {self.doubt(need, mode)}")
        rule = forbidding(settings.ask, call.name, need, self.folder, call.input)
        if rule:
            return Ruling(Verdict.ASK, f"the ask rule {rule} covers {what}")
        if need.hidden:
            rule = evadable([*settings.deny, *settings.ask], call.name, need)
            if rule:
                return Ruling(Verdict.ASK, f"there is no telling whether it breaks the rule {rule}")
        if mode == "bypassPermissions":
            return Ruling(Verdict.ALLOW, "bypassPermissions mode")
        if need.kind == "write" and protected(need, self.folder, self.sources):
            return Ruling(Verdict.ASK, f"{what} is protected")
        if hook_allows:
            return Ruling(Verdict.ALLOW, "a hook allowed it")
        if unplanned:  # whatever the allow rules say: `prettier --write` is an edit too
            return Ruling(Verdict.ASK, f"this is plan mode, and {self.doubt(need, mode)}")
        for rule in (*settings.allow, *self.for_turn):
            if grants(rule, call.name, need, self.folder):
                return Ruling(Verdict.ALLOW, f"the allow rule {rule}")
        doubt = self.doubt(need, mode)
        if not doubt:
            return Ruling(Verdict.ALLOW, f"{mode} mode")
        return Ruling(Verdict.ASK if secret(need) else Verdict.REVIEW, doubt)

    def doubt(self, need: Need, mode: Mode) -> str:
        """Why to ask when no rule has spoken, or nothing if the need is routine."""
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

    def judge_risks(self, call: Call, whole: WholeCall, mode: Mode) -> Ruling:
        """Reasons to ask even if every need, taken alone, is allowed."""
        if self.unconfined and whole.access.kind == "run":
            return Ruling(Verdict.ASK, "the sandbox is not running, so it would run unconfined")
        careful = call.verdict != "allow" and mode != "bypassPermissions"
        for need in whole.needs:
            reason = hidden_reach(need, self.settings, self.folder, secrets=careful)
            if reason:
                return Ruling(Verdict.ASK, reason)
        allow = [*self.settings.allow, *self.for_turn]
        if careful and unapproved_loss(call.name, whole.needs, allow, self.folder):
            reason = why_lost(whole.access, call, whole.needs, self.folder, self.keys)
            if reason:
                return Ruling(Verdict.REVIEW, f"it could not be undone: {reason}")
        return Ruling(Verdict.ALLOW, "it holds no further risk")

    def reach(self, tool: str, need: Need) -> Iterator[Need]:
        """`grep -r` and `rm -r` also touch what they do not name. Bring out the files that matter."""
        yield need
        if not need.under:
            return
        rules = [rule for rule in (*self.settings.deny, *self.settings.ask) if not names(rule, tool)]
        if not rules and need.kind != "read":
            return
        paths = need.under()
        if paths is None:
            yield replace(unknown(Hidden.FILES), line=need.line)
            return
        for path in paths:
            file = Need(need.kind, path, by=need.by, line=need.line)
            if secret(file) or forbidding(rules, tool, file, self.folder, arguments={}):
                yield file

    def visible(self, path: str | Path, searched: Path | None = None) -> bool:
        """Whether to show a file that nobody named. `searched` is where an approved search is looking."""
        verdict = self.on_reading(path)
        if verdict == Verdict.ASK and searched and inside(real(path), real(searched)):
            return self.on_reading(searched) == Verdict.ASK  # a yes to `.env`, not just to its folder
        return verdict < Verdict.ASK

    def on_reading(self, path: str | Path) -> Verdict:
        call = Call("", "Read", {})
        need = file_need("read", str(path))
        return max(self.judge_alone(call, need, mode).verdict for mode in self.modes())

    def remember(self, rule: Rule) -> None:
        """For later sessions too, except that a yes to one edit must not open the project for good."""
        self.settings.allow.append(rule)
        if not self.settings.answers or rule == ANY_EDIT:
            return
        file = read_file(self.settings.answers)  # afresh: another session may have added to it
        earlier = file.permissions.allow if file else []
        saved = {"version": 1, "permissions": {"allow": [*earlier, str(rule)]}}
        save(self.settings.answers, json.dumps(saved, indent=2).encode())

    def approve_for_turn(self, rules: Iterable[Rule]) -> None:
        self.for_turn += rules

    def end_turn(self) -> None:
        self.for_turn.clear()

    def read_only(self, access: Access) -> bool:
        """Whether a call can change nothing. That is about order, not rights: `cat .env` still asks."""
        if access.kind != "run":
            return access.read_only
        return all(need.kind == "read" or need.understood for need in self.direct_needs(access))

    def hides(self, tool: str) -> bool:
        return any(names(rule, tool) and unlimited(rule) for rule in self.settings.deny)

    def matches(self, rule: str, tool: str, call: Call, access: Access) -> bool:
        """For a hook's `if`. In doubt the answer is yes, because the hook may be a guard."""
        parsed = parse_rule(rule)
        if not names(parsed, tool):
            return False
        for need in self.direct_needs(access):
            if need.hidden or forbidding([parsed], tool, need, self.folder, call.input):
                return True
        return False

    def describe(self) -> str:
        mode = min(self.modes(), key=list(MODES).index)
        return f"Permission mode: {mode} ({MODES[mode]})."
