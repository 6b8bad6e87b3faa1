"""The summariser: extracts a bounded summary from a conversation, or from earlier summaries of one.

Every line of it comes from the text that it was sent, so what compaction fails to send is really lost.
"""

import re
from collections.abc import Iterator

from mock_model.brain.conversation import SUMMARY, Json, own_words, text_of
from mock_model.brain.wording import clauses, is_statement, shortened

MAX_LINE = 240
# Characters for each kind of line, in the order they are written. When they run out, the oldest lines go.
BUDGETS = {
    "Request": 600,
    "Fact": 800,
    "Changed": 300,
    "Said": 400,
    "Skipped": 300,
    "Found": 3000,
    "Progress": MAX_LINE + 20,
}

ENTRY = re.compile(r"^(User|Assistant|Call|Result): ", re.M)
LABELLED = re.compile(rf"^({'|'.join(BUDGETS)}): (.+)", re.M)


def summarise(request: Json) -> str | None:
    if request.get("tools") or not re.search(r"summar", text_of(request.get("system")), re.I):
        return None
    sent = "\n".join(text_of(message["content"]) for message in request.get("messages", []))
    if not (conversation := re.search(r"<conversation>(.*)</conversation>", sent, re.S)):
        return None
    kept: dict[str, dict[str, None]] = {label: {} for label in BUDGETS}
    for label, text in _extract(conversation[1]):
        line = f"{label}: {shortened(' '.join(text.splitlines()), MAX_LINE)}"
        if label == "Progress":
            kept[label].clear()
        kept[label].pop(line, None)
        kept[label][line] = None
    lines = [line for label, budget in BUDGETS.items() for line in _latest(list(kept[label]), budget)]
    return "\n".join(lines) or "This part of the conversation holds no request, fact or finding."


def _extract(conversation: str) -> Iterator[tuple[str, str]]:
    start, *entries = ENTRY.split(conversation)
    yield from LABELLED.findall(start)
    for speaker, text in zip(entries[::2], entries[1::2], strict=True):
        if speaker == "User":
            yield from _from_user(text)
        elif speaker == "Assistant" and LABELLED.search(text):
            yield from LABELLED.findall(text)
        elif speaker == "Assistant" and not text.startswith(("I'll ", "Noted.")):
            yield "Said", text.replace("```", "").strip()
        elif speaker == "Call" and (edit := re.match(r'(Edit|Write) .*?"file_path": ?"(.*?)"', text)):
            yield "Changed", f"{edit[1]} was called on {edit[2]}"


def _from_user(text: str) -> Iterator[tuple[str, str]]:
    yield from LABELLED.findall("\n".join(SUMMARY.findall(text)))
    words = own_words(SUMMARY.sub("", text))
    yield from LABELLED.findall(words)
    words = LABELLED.sub("", words).strip()
    parts = clauses(words)
    facts = [part for part in parts if is_statement(part) or re.match(r"remember|note\b", part, re.I)]
    yield from (("Fact", fact) for fact in facts)
    if len(facts) < len(parts) and not re.fullmatch(r"(continue|carry on|go on)\W*", words, re.I):
        yield "Request", words


def _latest(lines: list[str], budget: int) -> list[str]:
    kept: list[str] = []
    for line in reversed(lines):
        budget -= len(line) + 1
        if budget < 0:
            break
        kept.append(line)
    return kept[::-1]
