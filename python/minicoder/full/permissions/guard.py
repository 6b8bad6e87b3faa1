"""Enforce the policy around a tool: refuse, ask or run, and write down why."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from minicoder.full.common.folders import private
from minicoder.full.config.settings import Rule
from minicoder.full.permissions.policy import APPROVED, Allow, Confirm, Deny, Policy
from minicoder.full.permissions.rules import ANY_EDIT, literal
from minicoder.messages import Json
from minicoder.question import Ask, Question
from minicoder.tool import Access, Call, Result, Tool

MAX_LOGGED_CHARS = 2_000

# These two may answer in the user's place, or give None. A deputy approves with a Call, which it may rewrite.
Deputy = Callable[[Call], Awaitable[Call | Result | None]]
Classifier = Callable[[Call, Confirm, Policy], Awaitable[Allow | Deny | None]]
Suggest = Callable[[Policy, str, Access], list[Rule]]  # what "always" would add


@dataclass
class Audit:
    path: Path
    denials: list[Json] = field(default_factory=list)

    def record(self, call: Call, target: str, mode: str, decision: Allow | Deny) -> None:
        if isinstance(decision, Deny):
            self.denials.append({"tool_name": call.name, "tool_use_id": call.id, "tool_input": call.input})
        entry = {"version": 1, "time": round(time.time(), 3), "id": call.id, "tool": call.name, "mode": mode}
        entry |= {"target": target[:MAX_LOGGED_CHARS], "decision": type(decision).__name__.lower()}
        with open(self.path, "ab", opener=private) as log:
            log.write(json.dumps({**entry, "reason": decision.reason}).encode() + b"\n")


def guarded(
    tool: Tool,
    policy: Policy,
    ask: Ask,
    audit: Audit | None = None,
    deputy: Deputy | None = None,
    classifier: Classifier | None = None,
    suggest: Suggest = Policy.suggest,
) -> Tool:
    """The same tool, but it runs only when the policy, or the user, agrees."""

    async def run(call: Call) -> Result:
        decision = policy.decide(tool.name, tool.access(call), call)
        if isinstance(decision, Confirm):
            call, decision = await settle(call, decision)
        touched = tool.access(call)
        if audit:
            audit.record(call, touched.target, policy.mode, decision)
        if isinstance(decision, Deny):
            why = f"Permission denied: {decision.reason.rstrip('.')}."
            return Result(why, is_error=True, stop=decision.stop, refused=True)
        token = APPROVED.set(touched.target if touched.kind == "read" else "")
        try:
            return await tool.run(call)
        finally:
            APPROVED.reset(token)

    async def settle(call: Call, doubt: Confirm) -> tuple[Call, Allow | Deny]:
        # This raises if the call is bound to fail, and then there is nothing to ask.
        await asyncio.to_thread(tool.preview, call)
        answer = None
        match await deputy(call) if deputy else None:
            case Result() as refusal:
                return call, Deny(refusal.text, refusal.stop)
            case Call() as approved:
                tool.validate(approved.input)
                call = replace(call, input=approved.input, verdict="allow")
            case None if classifier:
                answer = await classifier(call, doubt, policy)
        answer = answer or await confirm(tool, call, policy, ask, suggest)
        since = policy.decide(tool.name, tool.access(call), call)  # the mode may have changed while we waited
        return call, since if isinstance(since, Deny) else answer

    def access(call: Call) -> Access:
        plain = tool.access(call)
        return replace(plain, read_only=policy.read_only(plain))

    return replace(tool, run=run, access=access)


async def confirm(tool: Tool, call: Call, policy: Policy, ask: Ask, suggest: Suggest) -> Allow | Deny:
    async with policy.prompting:
        doubt = policy.decide(tool.name, tool.access(call), call)
        if not isinstance(doubt, Confirm):  # the question before ours may have settled it
            return doubt
        shown = await asyncio.to_thread(tool.preview, call)  # a big diff takes a while
        whose = " for a sub-agent" if policy.parent else ""
        why = f" {doubt.reason}".replace(f" {policy.root}/", " ").replace(f"`{shown[:200]}`", "it").strip()
        title = f"Allow {tool.name}{whose}? Asking because {why}."
        once_only = doubt.delicate or policy.settings.managed_rules_only
        rules = [] if once_only else suggest(policy, tool.name, tool.access(call))
        for rule in rules:
            lasting = " for this session" if rule == ANY_EDIT else " from now on"
            exact = rule.specifier == literal(shown.strip())
            title += f"\nAlways would allow {'exactly this' if exact else rule}{lasting}."
        options = ("Yes", "Always", "No") if rules else ("Yes", "No")
        answer = await ask(Question(title, shown, options))
        if rules and "Always" in answer.chosen:
            for rule in rules:
                policy.remember(rule)
            return Allow("the user said always")
    if "Yes" in answer.chosen:
        return Allow("the user said yes")
    if answer.text:
        return Deny(f"the user declined, and said: {answer.text}")
    return Deny("the user declined" if answer.chosen else f"{doubt.reason}, and nobody approved it")
