"""Reads a Messages request: what was asked, what is only context, and what has been done since.

It knows how agents wrap their context and their errors. It does not know what any request means.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mock_model.backend import Json, as_blocks

REMINDER = re.compile(r"<system-reminder>(.*?)</system-reminder>", re.S)
# Agents name their context tags with a dash, an underscore or capitals, which leaves pasted HTML alone.
TAGGED = re.compile(r"^\s*<([a-z]+[-_][\w-]+|[A-Z]{5,})(?: [^>]*)?>(.*?)</\1>", re.S | re.M)
GIT_STATE = re.compile(r"<git-state>.*?</git-state>", re.S)  # a commit's subject sets no rule
SUMMARY = re.compile(r"<summary>(.*?)</summary>", re.S)
CARRY_ON = re.compile(r"(please )?(continue|carry on|go on|keep going|resume)( please| where .*)?[.!]*", re.I)
NOTICE = re.compile(r"\[[^\n]*\]")
STUB = re.compile(r"\[[^\n\"]*\b(clear|remov|drop|supersed|omit|compact|replac|old|earlier)[^\n]*\]", re.I)
STOP_FEEDBACK = "Stop hook feedback:"
TASK_ENDED = re.compile(r"^Task (\w+) .* Read it with (\w+)\.$", re.M)  # by itself, that is a request
CATCHING_UP = "Before I go on, I'll take another look at"


@dataclass(frozen=True)
class Call:
    name: str
    input: Json

    @property
    def path(self) -> str:
        return str(self.input.get("file_path") or self.input.get("path") or "")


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
    last_calls: list[Call] = field(default_factory=list)  # those in the latest reply
    context: list[str] = field(default_factory=list)  # reminders, oldest first
    earlier: list[str] = field(default_factory=list)  # what both sides said before that request
    requests: list[str] = field(default_factory=list)  # the user's side of that
    touched: set[str] = field(default_factory=set)  # paths in the calls made for those
    carrying_on: bool = False
    stale: set[str] = field(default_factory=set)  # files last seen before the user said "carry on"


def text_of(content: str | list[Json] | None) -> str:
    return "\n".join(block["text"] for block in as_blocks(content) if block.get("type") == "text")


def own_words(text: str) -> str:
    words = TAGGED.sub("", REMINDER.sub("", text)).strip()
    return "" if NOTICE.fullmatch(words) else words


def understand(request: Json) -> Conversation:
    talk = Conversation(request.get("tools") or [], GIT_STATE.sub("", text_of(request.get("system"))))
    calls: dict[str, Call] = {}
    for role, block in _blocks_in_order(request):
        if block["type"] == "tool_use":
            call = Call(block["name"], block["input"])
            talk.stale.discard(call.path)
            if not (talk.said and talk.said[-1].startswith(CATCHING_UP)):  # no procedure asked for those
                calls[block["id"]] = call
                talk.last_calls.append(call)
        elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
            text = text_of(block.get("content"))
            talk.context += REMINDER.findall(text)
            failed = bool(block.get("is_error")) or text.startswith("Error: ")
            talk.past.append((calls[block["tool_use_id"]], Result(_without_reminders(text), failed)))
        elif block["type"] == "text" and role == "assistant":
            talk.said.append(block["text"])
            talk.last_calls = []
        elif block["type"] == "text" and role == "user":
            _hear(talk, block["text"])
        elif block["type"] == "text":
            talk.context.append(block["text"])
    summaries = SUMMARY.findall("\n".join(talk.context))
    if summaries and not talk.earlier:  # else the summary is about some earlier request
        talk.summary = summaries[-1]
        summarised_requests = re.findall(r"^Request: (.*)", talk.summary, re.M)
        if summarised_requests and not talk.request:
            talk.request = summarised_requests[-1]
    return talk


def _blocks_in_order(request: Json) -> Iterator[tuple[str, Json]]:
    for message in request.get("messages", []):
        blocks = as_blocks(message.get("content"))
        yield from ((message["role"], block) for block in blocks)
        news = message["role"] == "user" and TASK_ENDED.search(text_of(blocks))
        if news and all(block["type"] == "text" and not own_words(block["text"]) for block in blocks):
            yield "user", {"type": "text", "text": f'Use {news[2]} with task_id="{news[1]}"'}


def _without_reminders(text: str) -> str:
    return re.sub(r"\n{0,2}" + REMINDER.pattern, "", text, flags=re.S)


def _stop_feedback(context: list[str]) -> str:
    for text in context:
        if text.strip().startswith(STOP_FEEDBACK):
            return text.strip()
    return ""


def _hear(talk: Conversation, text: str) -> None:
    context = REMINDER.findall(text)
    context += [found[2] for found in TAGGED.finditer(REMINDER.sub("", text))]
    talk.context += context
    words = own_words(text) or _stop_feedback(context)
    if words and not CARRY_ON.fullmatch(words):
        talk.earlier += filter(None, [talk.request, *talk.said])
        talk.requests += filter(None, [talk.request])
        talk.touched |= {call.path for call, _ in talk.past}
        talk.request = words
        talk.past = []
        talk.said = []
        talk.carrying_on = False
        talk.stale = set()
    elif words:
        talk.carrying_on = True
        talk.stale = {call.path for call, result in talk.past if call.path and not result.failed}
    elif "cut off" in text:
        talk.carrying_on = True
