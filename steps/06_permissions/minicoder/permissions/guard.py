"""Enforce the policy around a tool: refuse, ask or run, and write down why."""

import json
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from minicoder.messages import Json
from minicoder.permissions.policy import APPROVED, Allow, Confirm, Deny, Policy
from minicoder.question import Ask, Question
from minicoder.tool import Access, Call, Result, Tool

MAX_LOGGED_CHARS = 2_000

# Someone who may answer in the user's place: a Call approves, a Result refuses, None has no opinion.
Deputy = Callable[[Call], Awaitable[Call | Result | None]]


@dataclass
class Audit:
    path: Path | None = None
    denials: list[Json] = field(default_factory=list)

    def record(self, call: Call, access: Access, mode: str, decision: Allow | Deny) -> None:
        if isinstance(decision, Deny):
            self.denials.append({"tool_name": call.name, "tool_use_id": call.id, "tool_input": call.input})
        if not self.path:
            return
        entry = {"version": 1, "time": round(time.time(), 3), "id": call.id, "tool": call.name, "mode": mode}
        entry |= {"target": access.target[:MAX_LOGGED_CHARS], "decision": type(decision).__name__.lower()}
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            log.write(json.dumps({**entry, "reason": decision.reason}).encode() + b"\n")


def guarded(
    tool: Tool,
    policy: Policy,
    ask: Ask,
    audit: Audit | None = None,
    deputy: Deputy | None = None,
    classifier: Deputy | None = None,
) -> Tool:
    """The same tool, but it runs only when the policy, or the user, agrees."""

    def decide(call: Call) -> Allow | Confirm | Deny:
        return policy.decide(tool.name, tool.access(call), call)

    async def run(call: Call) -> Result:
        decision, stop = decide(call), ""
        if isinstance(decision, Confirm):
            tool.preview(call)  # raises if the call is bound to fail, and then there is nothing to ask
            match await deputy(call) if deputy else None:
                case Result() as refusal:
                    decision, stop = Deny(refusal.text), refusal.stop
                case Call() as approved:
                    tool.validate(approved.input)
                    call = replace(call, input=approved.input, verdict="allow")
                    decision = decide(call)
        if isinstance(decision, Confirm):
            decision = await classify(call, decision) or await confirm(call)
            if isinstance(since := decide(call), Deny):  # the mode may have changed while we waited
                decision = since
        access = tool.access(call)
        if audit:
            audit.record(call, access, policy.mode, decision)
        if isinstance(decision, Deny):
            return Result(f"Permission denied: {decision.reason.rstrip('.')}.", is_error=True, stop=stop)
        token = APPROVED.set(access.target if access.kind == "read" else "")
        try:
            return await tool.run(call)
        finally:
            APPROVED.reset(token)

    async def classify(call: Call, doubt: Confirm) -> Allow | Deny | None:
        if not classifier or doubt.delicate or set(policy.modes()) - {"bypassPermissions"} != {"auto"}:
            return None
        if isinstance(answer := await classifier(call), Result):
            return Deny(answer.text)
        return Allow("the classifier agreed") if answer else None

    async def confirm(call: Call) -> Allow | Deny:
        async with policy.prompting:
            if not isinstance(doubt := decide(call), Confirm):  # the question before ours may have settled it
                return doubt
            answer = await ask(question(tool, call, doubt))
            if "Always" in answer.chosen and doubt.always:
                policy.remember(doubt.always)
                return Allow("the user said always")
        if "Yes" in answer.chosen:
            return Allow("the user said yes")
        if answer.text or answer.chosen:
            return Deny(f"the user declined, and said: {answer.text}" if answer.text else "the user declined")
        return Deny(f"{doubt.reason}, and nobody approved it")

    def access(call: Call) -> Access:
        plain = tool.access(call)
        return replace(plain, read_only=policy.read_only(plain))

    return replace(tool, run=run, access=access)


def question(tool: Tool, call: Call, doubt: Confirm) -> Question:
    title = f"Allow {tool.name}? Asking because {doubt.reason}."
    if not doubt.always:
        return Question(title, tool.preview(call), ("Yes", "No"))
    saved = ", ".join(" ".join(str(rule).split())[:200] for rule in doubt.always)
    return Question(f"{title} Always adds {saved}.", tool.preview(call), ("Yes", "Always", "No"))
