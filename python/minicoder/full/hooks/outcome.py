"""What a hook has to say, read from its JSON, and what several hooks' answers add up to."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic_core import from_json

from minicoder.full.common.process import clip
from minicoder.hooks import runner
from minicoder.messages import Json

MAX_TEXT_BYTES = 10_000
CONFLICT = "The output is withheld: two hooks replaced it, and each may have left in what the other took out."
NO_REASON = "No reason was given."
VERDICTS = {"": "", "allow": "allow", "approve": "allow"}  # anything else asks
PLAIN_TEXT_EVENTS = ("SessionStart", "UserPromptSubmit")  # what their hooks print is for the model


@dataclass(frozen=True)
class Outcome(runner.Outcome):
    by: str = ""  # which hook blocked
    output: str | None = None  # what the model gets in place of the call's result
    context: str = ""  # for the model
    message: str = ""  # for the user
    stop: str = ""  # why the whole run must end

    def refusal(self) -> str:
        """Why the call or prompt must not go ahead, if it must not."""
        if self.block:
            return f"Blocked by the hook `{self.by}`: {self.block}"
        if self.stop:
            return f"Stopped by a hook: {self.stop}"
        return ""


def parse(output: str, event: str) -> Outcome:
    output = output.lstrip("\ufeff").strip()
    if not output.startswith("{"):
        if event in PLAIN_TEXT_EVENTS:
            return Outcome(context=output)
        return Outcome()
    try:
        answer = from_json(output)
    except ValueError as error:
        return Outcome(message=f"A {event} hook's answer is not valid JSON, so it was ignored: {error}")
    return from_answer(answer)


def from_answer(answer: Json) -> Outcome:
    for name in ("hookSpecificOutput", "decision"):  # each event nests its answer in its own way
        if isinstance(answer.get(name), dict):
            answer |= answer.pop(name)
    if not isinstance(answer.get("updatedInput"), dict | None):
        return Outcome(block="The hook's updatedInput is not an object.")

    decision = first_given(answer, "permissionDecision", "decision", "behavior")
    block = ""
    if decision in ("block", "deny"):
        block = first_given(answer, "permissionDecisionReason", "reason", "message") or NO_REASON
    stop = ""
    if answer.get("continue") is False or answer.get("interrupt") is True:
        stop = first_given(answer, "stopReason") or "A hook ended the run."
    return Outcome(
        block=block,
        verdict=VERDICTS.get(decision, "ask"),
        input=answer.get("updatedInput"),
        output=as_text(answer.get("updatedToolOutput", answer.get("updatedMCPToolOutput"))),
        context=first_given(answer, "additionalContext"),
        message=first_given(answer, "systemMessage"),
        stop=stop,
    )


def first_given(answer: Json, *names: str) -> str:
    for name in names:
        if answer.get(name):
            return str(answer[name]).strip()
    return ""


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
    """The book's rule settles the block, the verdict and the input. This adds the other fields."""
    strictest = runner.combine(list(outcomes))
    return Outcome(
        block=clip(strictest.block, MAX_TEXT_BYTES),
        verdict=strictest.verdict,
        input=strictest.input,
        by=", ".join(each.by for each in outcomes if each.block),
        output=agreed_output(outcomes),
        context=joined(each.context for each in outcomes),
        stop=joined(each.stop for each in outcomes),
    )


def agreed_output(outcomes: Sequence[Outcome]) -> str | None:
    outputs = {each.output for each in outcomes if each.output is not None}
    if not outputs:
        return None
    if len(outputs) > 1:
        return CONFLICT
    return outputs.pop()


def joined(texts: Iterable[str]) -> str:
    return clip("\n".join(text for text in texts if text), MAX_TEXT_BYTES)
