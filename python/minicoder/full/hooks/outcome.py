"""What a hook has to say, read from its JSON, and what several hooks' answers add up to."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic_core import from_json

from minicoder.full.common.process import clip
from minicoder.messages import Json

MAX_TEXT_BYTES = 10_000
CONFLICT = "The output is withheld: two hooks replaced it, and each may have left in what the other took out."
Verdict = Literal["", "allow", "ask"]
VERDICTS: dict[str, Verdict] = {"": "", "allow": "allow", "approve": "allow"}  # anything else asks


@dataclass(frozen=True)
class Outcome:
    block: str = ""  # why not
    by: str = ""  # which hook said so
    verdict: Verdict = ""
    input: Json | None = None  # new arguments for the call
    output: str | None = None  # what the model gets in place of the call's result
    context: str = ""  # for the model
    message: str = ""  # for the user
    stop: str = ""  # why the whole run must end

    def refusal(self) -> str:
        """Why the call or prompt must not go ahead, if it must not."""
        if self.block:
            return f"Blocked by the hook `{self.by}`: {self.block}"
        return f"Stopped by a hook: {self.stop}" if self.stop else ""


def parse(output: str, event: str) -> Outcome:
    output = output.lstrip("\ufeff").strip()
    if not output.startswith("{"):
        return Outcome(context=output if event in ("SessionStart", "UserPromptSubmit") else "")
    try:
        fields = from_json(output)
    except ValueError as error:
        return Outcome(message=f"A {event} hook's answer is not valid JSON, so it was ignored: {error}")
    for name in ("hookSpecificOutput", "decision"):  # each event nests its answer in its own way
        if isinstance(fields.get(name), dict):
            fields |= fields.pop(name)

    def first(*names: str) -> str:
        return next((str(fields[name]).strip() for name in names if fields.get(name)), "")

    if not isinstance(fields.get("updatedInput"), dict | None):
        return Outcome(block="The hook's updatedInput is not an object.")
    decision = first("permissionDecision", "decision", "behavior")
    reason = first("permissionDecisionReason", "reason", "message") or "No reason was given."
    stop_reason = first("stopReason") or "A hook ended the run."
    return Outcome(
        block=reason if decision in ("block", "deny") else "",
        verdict=VERDICTS.get(decision, "ask"),
        input=fields.get("updatedInput"),
        output=as_text(fields.get("updatedToolOutput", fields.get("updatedMCPToolOutput"))),
        context=first("additionalContext"),
        message=first("systemMessage"),
        stop=stop_reason if fields.get("continue") is False or fields.get("interrupt") is True else "",
    )


def as_text(output: object) -> str | None:
    """A replaced result is text, or is shaped like the `tool_response` that the hook was given."""
    match output:
        case None | str():
            return output
        case {"stdout": str(stdout), "stderr": str(stderr)} if stderr:
            return f"{stdout}\n{stderr}"
        case {"stdout": str(stdout)}:
            return stdout
    return json.dumps(output, ensure_ascii=False)


def combine(outcomes: Sequence[Outcome]) -> Outcome:
    """The strictest answer wins. Of two rewrites, the one listed later wins, whichever finished first."""
    rewrites = [each.input for each in outcomes if each.input is not None]
    outputs = {each.output for each in outcomes if each.output is not None}
    if len(outputs) > 1:
        outputs = {CONFLICT}
    return Outcome(
        block=joined(each.block for each in outcomes),
        by=", ".join(each.by for each in outcomes if each.block),
        verdict=max((each.verdict for each in outcomes), key=["", "allow", "ask"].index, default=""),
        input=rewrites[-1] if rewrites else None,
        output=outputs.pop() if outputs else None,
        context=joined(each.context for each in outcomes),
        stop=joined(each.stop for each in outcomes),
    )


def joined(texts: Iterable[str]) -> str:
    return clip("\n".join(filter(None, texts)), MAX_TEXT_BYTES)
