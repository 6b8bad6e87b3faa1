"""Show a resumed conversation again: its prompts, its replies, and its calls with their results."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from minicoder.events import CallReady, Event, Notice, TextDelta, ToolFinished, ToolStarted
from minicoder.full.app.conversation import Conversation
from minicoder.full.common.tool_lookup import find
from minicoder.full.compaction.summary import typed
from minicoder.full.terminal.styled_notices import EarlierPrompt
from minicoder.full.tools.diffs import diff
from minicoder.history import INTERRUPTED
from minicoder.messages import Message, text_of
from minicoder.tool import Call, Result, Tool

MAX_SHOWN_MESSAGES = 60
REPLACED = re.compile(r"Saved .*\. Replaced at line (?P<line>\d+)(, the first of (?P<count>\d+) places)?\.")
HUNK_START = re.compile(r"(?<=[-+])\d+")  # the 3 and the 4 of @@ -3,2 +4,5 @@


def recap(conversation: Conversation) -> str:
    """Show how the conversation ended, and give a line to follow that."""
    messages = conversation.history.messages
    if not messages:
        return "This is a new conversation. /resume goes back to an earlier one."
    caveat = ""
    for event in replayed(messages, conversation.tools):
        conversation.project.show(event, None)
        if isinstance(event, ToolFinished) and event.result.diff:
            caveat = "\nThe edits above show only the text that was replaced. /diff shows whole lines."
    resumed = f"Resumed {conversation.path.stem[:8]}, which has {len(messages)} messages."
    return f"{resumed} The cost shown is since Minicoder started.{caveat}"


def replayed(messages: Sequence[Message], tools: Sequence[Tool]) -> Iterator[Event]:
    left_out = len(messages) - MAX_SHOWN_MESSAGES
    if left_out > 0:
        yield Notice(f"Only the last {MAX_SHOWN_MESSAGES} messages are shown. /export saves them all.")
        messages = messages[left_out:]
    results = results_in(messages)
    for message in messages:
        if message["role"] == "user":
            for block in typed(message):
                if block["type"] == "text":
                    yield EarlierPrompt(f"> {block['text'].strip()}")
            continue
        for block in message["content"]:
            if block["type"] == "text":
                yield TextDelta(f"{block['text'].strip()}\n\n")
            elif block["type"] == "tool_use":
                call = Call(block["id"], block["name"], block["input"])
                yield CallReady(call)
                yield ToolStarted(call, title_of(call, tools))
                yield ToolFinished(call, with_diff(call, results.get(call.id, INTERRUPTED)))


def title_of(call: Call, tools: Sequence[Tool]) -> str:
    tool = find(tools, call.name)
    if tool:
        return tool.title(call)
    for value in call.input.values():  # it was called then, and is not offered now
        if isinstance(value, str):
            return f"{call.name}({value})"
    return call.name


def results_in(messages: Sequence[Message]) -> dict[str, Result]:
    """By their call's id."""
    results = {}
    for message in messages:
        for block in message["content"]:
            if block["type"] == "tool_result":
                results[block["tool_use_id"]] = Result(text_of(block["content"]), is_error=block["is_error"])
    return results


def with_diff(call: Call, result: Result) -> Result:
    """A transcript keeps no diffs. An Edit's arguments tell what changed, and its result tells where."""
    if call.name != "Edit" or result.is_error:
        return result
    old = str(call.input.get("old_string", "")).encode(errors="replace")
    new = str(call.input.get("new_string", "")).encode(errors="replace")
    change = diff(old, new)
    place = REPLACED.match(result.text)
    if place is None:  # as for a notebook's cell
        lines = ["…" if line.startswith("@@") else line for line in change.split("\n")[1:]]
        return replace(result, diff="\n".join(lines))
    change = moved_down(change, int(place["line"]) - 1)
    if place["count"]:
        change += f"\n(the first of {place['count']} places)"
    return replace(result, diff=change)


def moved_down(change: str, lines: int) -> str:
    def moved(number: re.Match[str]) -> str:
        return str(int(number[0]) + lines)

    rows = []
    for row in change.split("\n"):
        rows.append(HUNK_START.sub(moved, row) if row.startswith("@@") else row)
    return "\n".join(rows)
