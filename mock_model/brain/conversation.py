"""Reads a Messages request: what was asked, what is only context, and what has been done since.

It knows how agents wrap their context and their errors. It does not know what any request means.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

REMINDER = re.compile(r"<system-reminder>(.*?)</system-reminder>", re.S)
# Agents name their context tags with a dash, an underscore or capitals, which leaves pasted HTML alone.
TAGGED = re.compile(r"^\s*<([a-z]+[-_][\w-]+|[A-Z]{5,})(?: [^>]*)?>(.*?)</\1>", re.S | re.M)
SUMMARY = re.compile(r"<summary>(.*?)</summary>", re.S)
CARRY_ON = re.compile(r"(please )?(continue|carry on|go on|keep going|resume)( please| where .*)?[.!]*", re.I)
NOTICE = re.compile(r"\[[^\n]*\]")
STUB = re.compile(r"\[[^\n\"]*\b(clear|remov|drop|supersed|omit|compact|replac|old|earlier)[^\n]*\]", re.I)
STOP_FEEDBACK = "Stop hook feedback:"


@dataclass(frozen=True)
class Call:
    name: str
    input: Json


@dataclass(frozen=True)
class Result:
    text: str
    failed: bool = False

    @property
    def cleared(self) -> bool:
        """Whether compaction has left only a stub of it."""
        return bool(STUB.fullmatch(self.text.strip()))

    @property
    def interrupted(self) -> bool:
        # A command that ended with an exit code ran to its end, whatever words it printed.
        ran = re.search(r"^Exit code \d+$", self.text, re.M)
        return self.failed and not ran and bool(re.search("interrupted|cut off", self.text, re.I))


@dataclass
class Conversation:
    tools: list[Json]
    system: str
    request: str = ""  # the user's latest own words, other than "carry on"
    summary: str = ""  # what compaction kept of the work on that request
    past: list[tuple[Call, Result]] = field(default_factory=list)  # calls made for that request
    said: list[str] = field(default_factory=list)  # replies given to that request
    context: list[str] = field(default_factory=list)  # reminders, oldest first
    earlier: list[str] = field(default_factory=list)  # what both sides said before that request
    carrying_on: bool = False


def blocks(content: str | list[Json] | None) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content: str | list[Json] | None) -> str:
    return "\n".join(block["text"] for block in blocks(content) if block.get("type") == "text")


def own_words(text: str) -> str:
    words = TAGGED.sub("", REMINDER.sub("", text)).strip()
    return "" if NOTICE.fullmatch(words) else words


def understand(request: Json) -> Conversation:
    talk = Conversation(request.get("tools") or [], text_of(request.get("system")))
    calls: dict[str, Call] = {}
    for role, block in _blocks_in_order(request):
        if block["type"] == "tool_use":
            calls[block["id"]] = Call(block["name"], block["input"])
        elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
            text = text_of(block.get("content"))
            talk.context += REMINDER.findall(text)
            failed = bool(block.get("is_error")) or text.startswith("Error: ")
            talk.past.append((calls[block["tool_use_id"]], Result(_without_reminders(text), failed)))
        elif block["type"] == "text" and role == "assistant":
            talk.said.append(block["text"])
        elif block["type"] == "text" and role == "user":
            _hear(talk, block["text"])
        elif block["type"] == "text":
            talk.context.append(block["text"])
    summaries = SUMMARY.findall("\n".join(talk.context))
    if summaries and not talk.earlier:  # else the summary is about some earlier request
        talk.summary = summaries[-1]
        talk.request = talk.request or "".join(re.findall(r"^Request: (.*)", talk.summary, re.M)[-1:])
    return talk


def _blocks_in_order(request: Json) -> Iterator[tuple[str, Json]]:
    for message in request.get("messages", []):
        for block in blocks(message.get("content")):
            yield message["role"], block


def _without_reminders(text: str) -> str:
    return re.sub(r"\n{0,2}" + REMINDER.pattern, "", text, flags=re.S)


def _hear(talk: Conversation, text: str) -> None:
    context = REMINDER.findall(text) + [found[2] for found in TAGGED.finditer(REMINDER.sub("", text))]
    talk.context += context
    words = own_words(text) or next((c.strip() for c in context if c.strip().startswith(STOP_FEEDBACK)), "")
    if words and not CARRY_ON.fullmatch(words):
        talk.earlier += filter(None, [talk.request, *talk.said])
        talk.request, talk.past, talk.said, talk.carrying_on = words, [], [], False
    elif words or "cut off" in text:
        talk.carrying_on = True
