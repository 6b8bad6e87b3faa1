"""A reply with no call in it ends the run, so it has to be an answer. If it is not, ask again."""

import json
import re
from contextlib import aclosing

from minicoder.events import Events, Reply, Retrying
from minicoder.full.turns.broken_replies import BROKEN
from minicoder.history import History
from minicoder.messages import reminder, text_of
from minicoder.model import Model, ModelError, Request

MAX_TRIES = 4  # in a row

NO_ANSWER = "The reply held neither an answer nor a tool call."
CALL_AS_TEXT = "The reply had a tool call written out as text, so nothing ran."
ADVICE_TO_MODEL = {
    NO_ANSWER: "Make the next call, or give your answer.",
    CALL_AS_TEXT: "Make it as a real tool call. To quote such markup, put it in a code block.",
}
ADVICE_TO_USER = {
    NO_ANSWER: "Try other words, or another model.",
    CALL_AS_TEXT: "Check that the server is set up to parse this model's tool calls.",
}

INLINE_REASONING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
# How open models begin a call. It reaches us as text when the server fails to parse it.
CALL_MARKUP = re.compile(
    r"""
      # <tool_call>, and then JSON, another tag, a name with its arguments, or nothing more
      <tool_calls?> \s* ( [{\[<] | [\w.-]+ \s* [({<] | \Z )
      # <function=Read> and <invoke name="Read">
    | <function=[\w.-]+>
    | <invoke \s name=
      # [TOOL_CALLS] or <|python_tag|>, and then JSON
    | \[TOOL_CALLS\] \s* [\w.-]* [{\[]
    | <\|python_tag\|> \s* \{
      # <|tool_calls_begin|> and its kin, with narrow or wide bars, and then another tag
    | <[|\uff5c] tool.calls?.(section.)?begin [|\uff5c]> \s* <
    """,
    re.VERBOSE,
)


def insisting(model: Model, history: History) -> Model:
    """The same model, but a reply that does nothing is left out of the history and asked for again."""

    async def stream(request: Request) -> Events:
        for attempt in range(1, MAX_TRIES + 1):
            fault = ""
            async with aclosing(model(request)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        fault = fault_in(event, request)
                    yield event
            if not fault:
                return
            if attempt < MAX_TRIES:
                yield Retrying(fault, 0)
                note = f"Your last reply was discarded. {fault} {ADVICE_TO_MODEL[fault]}"
                history.add("user", [reminder(note)])
        raise ModelError(f"Gave up after {MAX_TRIES} tries. {fault} {ADVICE_TO_USER[fault]}", 400)

    return stream


def fault_in(reply: Reply, request: Request) -> str:
    """Why this reply cannot end the run, or nothing."""
    if reply.stop_reason == "refusal" or reply.stop_reason in BROKEN:  # dealt with further out
        return ""
    if any(block["type"] == "tool_use" for block in reply.content):
        return ""
    words = INLINE_REASONING.sub("", text_of(reply.content))
    if not words.strip():
        return NO_ANSWER
    if has_call_markup(words) or is_bare_call(words, request):
        return CALL_AS_TEXT
    return ""


def has_call_markup(words: str) -> bool:
    """Markup in a code block or between backticks is only being quoted."""
    if not CALL_MARKUP.search(words):
        return False
    from markdown_it import MarkdownIt  # few replies get this far, so start-up need not load it

    prose = []
    for block in MarkdownIt("commonmark", {"html": False}).parse(words):
        for piece in block.children or ():
            if piece.type != "code_inline":
                prose.append(piece.content)
    return bool(CALL_MARKUP.search("\n".join(prose)))


def is_bare_call(words: str, request: Request) -> bool:
    """Is the whole reply the JSON of a call to one of the agent's tools?"""
    try:
        value = json.loads(words)
    except (ValueError, RecursionError):
        return False
    match value:
        case {"name": name, "arguments": _} | {"name": name, "parameters": _}:
            return any(tool.name == name for tool in request.tools)
    return False
