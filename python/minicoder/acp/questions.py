"""Put any question as a request for permission, the one kind that all editors take."""

from pathlib import Path

from acp import schema

from minicoder.acp import content
from minicoder.question import Answer, Question
from minicoder.tool import Call

KINDS: dict[str, schema.PermissionOptionKind] = {"Always": "allow_always", "No": "reject_once"}
SKIP = "skip"


def request_for(question: Question, call: Call, root: Path) -> schema.ToolCallUpdate:
    path = content.file_of(call, root)
    shown = [content.sentence(question.title)]
    if path and question.diff:
        shown += content.changes(path, question.detail)
    elif question.prose:
        shown.append(content.prose(question.detail))
    elif question.detail:
        shown.append(content.verbatim(question.detail))
    return schema.ToolCallUpdate(
        tool_call_id=call.id,
        kind=content.kind_of(call),
        status="pending",
        content=list(shown),
        raw_input=call.input,  # a hook may have changed it since the call was announced
    )


def options_for(question: Question) -> list[schema.PermissionOption]:
    options = []
    for number, words in enumerate(question.options):
        kind = KINDS.get(words, "allow_once")
        options.append(schema.PermissionOption(option_id=str(number), name=words, kind=kind))
    if "No" not in question.options:
        options.append(schema.PermissionOption(option_id=SKIP, name="Skip", kind="reject_once"))
    return options


def answer_in(response: schema.RequestPermissionResponse, question: Question) -> Answer:
    if isinstance(response.outcome, schema.AllowedOutcome):
        for number, words in enumerate(question.options):
            if response.outcome.option_id == str(number):
                return Answer((words,), may_store_trust=False)  # some clients approve everything
    return Answer()
