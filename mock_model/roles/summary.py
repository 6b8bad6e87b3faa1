"""The summariser: extracts a bounded summary from a conversation, or from earlier summaries of one.

Every line of it comes from the text that it was sent, so what compaction fails to send is really lost.
"""

import re
from collections.abc import Iterator

from mock_model.backend import Json
from mock_model.brain.conversation import SUMMARY, own_words, text_of
from mock_model.brain.wording import clauses, is_statement, shortened

MAX_LINE = 240
MAX_WORDS = 1500  # unless the system prompt asks for fewer
CHARACTERS_PER_WORD = 8
# The most of the summary that each kind of line may take. When room runs out, the oldest lines of a kind go.
SHARES = {
    "Progress": 1,
    "Request": 0.2,
    "Fact": 0.3,
    "Changed": 0.1,
    "Said": 0.15,
    "Skipped": 0.1,
    "Found": 1,
}

ENTRY = re.compile(r"^(User|Assistant|Call|Result): ", re.M)
LABELLED = re.compile(rf"^({'|'.join(SHARES)}): (.+)", re.M)


def summarise(request: Json) -> str | None:
    if request.get("tools") or not re.search(r"summar", text_of(request.get("system")), re.I):
        return None
    sent = "\n".join(text_of(message["content"]) for message in request.get("messages", []))
    conversation = re.search(r"<conversation>(.*)</conversation>", sent, re.S)
    if not conversation:
        return None
    kept: dict[str, dict[str, None]] = {label: {} for label in SHARES}
    for label, text in _extract(conversation[1]):
        line = f"{label}: {shortened(' '.join(text.splitlines()), MAX_LINE)}"
        if label == "Progress":
            kept[label].clear()
        kept[label].pop(line, None)
        kept[label][line] = None
    asked = re.findall(r"at most (\d+) words", text_of(request["system"]))
    size = min([MAX_WORDS, *map(int, asked)]) * CHARACTERS_PER_WORD
    lines: list[str] = []
    for label, share in SHARES.items():
        lines += _latest(list(kept[label]), min(size * share, size - len("\n".join(lines))))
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
        elif speaker == "Call":
            edit = re.match(r'(Edit|Write) .*?"file_path": ?"(.*?)"', text)
            if edit:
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


def _latest(lines: list[str], budget: float) -> list[str]:
    kept: list[str] = []
    for line in reversed(lines):
        budget -= len(line) + 1
        if budget < 0:
            break
        kept.append(line)
    return kept[::-1]
