"""Enforce the policy around a tool: refuse, ask or run, and write down why."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from minicoder.full.permissions.audit import Audit
from minicoder.full.permissions.classifier import Classifier
from minicoder.full.permissions.policy import DOUBTS, Policy
from minicoder.full.permissions.previews import preview
from minicoder.full.permissions.rules import ANY_EDIT, literal
from minicoder.full.permissions.suggestions import suggest
from minicoder.permissions.policy import Decision, Verdict
from minicoder.permissions.rules import Rule
from minicoder.question import Ask, Question
from minicoder.tool import Access, Call, Result, Tool

# It may answer in the user's place, or give None. It approves with a Call, which it may have rewritten.
Deputy = Callable[[Call], Awaitable[Call | Result | None]]


@dataclass(frozen=True)
class Outcome:
    call: Call  # as it is to run
    decision: Decision  # to allow or to deny
    stop: str = ""  # a reason to end the whole run


@dataclass
class Guard:
    policy: Policy
    ask: Ask
    audit: Audit | None = None
    deputy: Deputy | None = None
    classifier: Classifier | None = None

    def wrap(self, tool: Tool) -> Tool:
        async def run(call: Call) -> Result:
            outcome = Outcome(call, await self.decide(tool, call))
            if outcome.decision.verdict in DOUBTS:
                outcome = await self.settle(tool, call, outcome.decision)
            if self.audit:
                target = tool.access(outcome.call).target
                self.audit.record(outcome.call, target, self.policy.mode, outcome.decision)
            if outcome.decision.verdict == Verdict.DENY:
                why = f"Permission denied: {outcome.decision.reason.rstrip('.')}."
                return Result(why, is_error=True, stop=outcome.stop, refused=True)
            return await tool.run(outcome.call)

        def access(call: Call) -> Access:
            plain = tool.access(call)
            return replace(plain, read_only=self.policy.read_only(plain))

        return replace(tool, run=run, access=access)

    async def decide(self, tool: Tool, call: Call) -> Decision:
        access = tool.access(call)
        if access.kind != "run" or self.policy.read_only(access):
            return self.policy.decide(call, access)
        # An unknown program might open any file of a big folder, and looking at them all takes a while.
        while True:
            modes = self.policy.modes()
            decision = await asyncio.to_thread(self.policy.decide, call, access)
            if self.policy.modes() == modes:
                return decision

    async def settle(self, tool: Tool, call: Call, doubt: Decision) -> Outcome:
        """The deputy has the first word, then the classifier, and the user the last."""
        # This raises if the call is bound to fail, and then there is nothing to ask.
        await asyncio.to_thread(tool.preview, call)
        word = await self.deputy(call) if self.deputy else None
        if isinstance(word, Result):
            return Outcome(call, Decision(Verdict.DENY, word.text), word.stop)
        answer = None
        if isinstance(word, Call):
            tool.validate(word.input)
            call = replace(call, input=word.input, verdict="allow")
        elif self.classifier:
            answer = await self.classifier.review(call, doubt, self.policy.modes())
        if answer is None:
            answer = await self.confirm(tool, call)
        if answer.verdict == Verdict.DENY:  # at once, or Esc would cancel us before the no is on record
            return Outcome(call, answer)
        since = await self.decide(tool, call)  # the mode may have changed while we waited
        return Outcome(call, since if since.verdict == Verdict.DENY else answer)

    async def confirm(self, tool: Tool, call: Call) -> Decision:
        async with self.policy.prompting:
            doubt = await self.decide(tool, call)
            if doubt.verdict not in DOUBTS:  # the question before ours may have settled it
                return doubt
            shown = await asyncio.to_thread(preview, tool, call)  # a big diff takes a while
            rules = []
            if doubt.verdict == Verdict.REVIEW and not self.policy.settings.managed_rules_only:
                rules = suggest(self.policy, tool.name, tool.access(call))
            question = self.question(call, doubt, shown, rules)
            answer = await self.ask(replace(question, diff=tool.access(call).kind == "write", call=call))
            if rules and "Always" in answer.chosen:
                for rule in rules:
                    self.policy.remember(rule)
                return Decision(Verdict.ALLOW, "the user said always")
        if "Yes" in answer.chosen:
            return Decision(Verdict.ALLOW, "the user said yes")
        if answer.text:
            return Decision(Verdict.DENY, f"the user declined, and said: {answer.text}")
        if answer.chosen:
            return Decision(Verdict.DENY, "the user declined")
        return Decision(Verdict.DENY, f"{doubt.reason}, and nobody approved it")

    def question(self, call: Call, doubt: Decision, shown: str, rules: list[Rule]) -> Question:
        why = f" {doubt.reason}".replace(f" {self.policy.folder}/", " ")  # paths start at the project
        why = why.replace(f"`{shown[:200]}`", "it").strip()  # the command is shown just below
        whose = " for a sub-agent" if self.policy.parent else ""
        how = " in the background" if call.input.get("run_in_background") else ""
        title = f"Allow {call.name}{how}{whose}? Asking because {why}."
        for rule in rules:
            what = "exactly this" if rule.specifier == literal(shown.strip()) else str(rule)
            lasting = "from now on"
            if rule == ANY_EDIT:
                what = "edits in the project"
                lasting = "for this session"
            title += f"\nAlways would allow {what} {lasting}."
        options = ("Yes", "Always", "No") if rules else ("Yes", "No")
        return Question(title, shown, options)
