"""What a hook has to say, read from its JSON, and what several hooks' answers add up to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic_core import from_json

from minicoder.messages import Json

MAX_TEXT_CHARS = 10_000


@dataclass(frozen=True)
class Outcome:
    block: str = ""  # why not
    by: str = ""  # which hook said so
    verdict: Literal["", "allow", "ask"] = ""
    input: Json | None = None  # new arguments for the call
    context: str = ""  # for the model
    message: str = ""  # for the user
    stop: str = ""  # why the whole run must end


def parse(output: str, event: str) -> Outcome:
    if not (output := output.lstrip("\ufeff").strip()).startswith("{"):
        return Outcome(context=output if event in ("SessionStart", "UserPromptSubmit") else "")
    try:
        fields = from_json(output)
    except ValueError as error:
        return Outcome(message=f"A {event} hook's answer is not valid JSON, so it was ignored: {error}")
    if isinstance(specific := fields.get("hookSpecificOutput"), dict):
        fields |= specific
    if isinstance(nested := fields.get("decision"), dict):  # PermissionRequest's shape
        fields |= {**nested, "decision": nested.get("behavior"), "reason": nested.get("message")}
    decision = fields.get("permissionDecision") or fields.get("decision")
    reason = str(fields.get("permissionDecisionReason") or fields.get("reason") or "No reason was given.")
    if not isinstance(updated := fields.get("updatedInput"), dict | None):
        decision, reason, updated = "deny", "The hook's updatedInput is not an object.", None
    stops = fields.get("continue") is False or fields.get("interrupt") is True
    return Outcome(
        block=(reason.strip() or "No reason was given.") if decision in ("block", "deny") else "",
        verdict="allow" if decision in ("allow", "approve") else "ask" if decision else "",
        input=updated,
        context=str(fields.get("additionalContext") or ""),
        message=str(fields.get("systemMessage") or ""),
        stop=(str(fields.get("stopReason") or "").strip() or "A hook ended the run.") if stops else "",
    )


def combine(outcomes: Sequence[Outcome]) -> Outcome:
    """The strictest answer wins. Of two rewrites, the one listed later wins, whichever finished first."""
    verdicts = {each.verdict for each in outcomes}
    return Outcome(
        block=joined(each.block for each in outcomes),
        by=", ".join(each.by for each in outcomes if each.block),
        verdict="ask" if "ask" in verdicts else "allow" if "allow" in verdicts else "",
        input=next((each.input for each in reversed(outcomes) if each.input is not None), None),
        context=joined(each.context for each in outcomes),
        message=joined(each.message for each in outcomes),
        stop=joined(each.stop for each in outcomes),
    )


def joined(texts: Iterable[str]) -> str:
    whole, half = "\n".join(filter(None, texts)), MAX_TEXT_CHARS // 2
    return (
        whole
        if len(whole) <= MAX_TEXT_CHARS
        else f"{whole[:half]}\n[The middle is left out.]\n{whole[-half:]}"
    )
