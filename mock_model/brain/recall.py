"""Saving notes, and answering a question from what the request itself holds. The brain knows nothing else."""

import re

from mock_model.brain.conversation import SUMMARY
from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck
from mock_model.brain.toolbox import do
from mock_model.brain.wording import HINT, is_question, keywords, shortened, unquoted

MAX_QUOTES = 3
MAX_QUOTE_WIDTH = 400
NAME_WORDS = 5

NOTE = re.compile(r'<note name="([^"]*)"[^>]*>(.*?)</note>', re.S)
DONT_KNOW = "I don't know: nothing in this conversation answers that."


def remember(job: Job, text: str, scope: str = "") -> Procedure[str]:
    text = unquoted(text)
    if not job.tools.find("keeps notes"):
        raise Stuck("I have no memory tool, so I cannot keep that beyond this conversation.")
    personal = re.search(r"\b(me|everywhere|all)\b", scope) or re.match(r"(I|my)\b", text, re.I)
    scope = "team" if "team" in scope else "user" if personal and "this" not in scope else "project"
    call = job.tools.call("keeps notes", action="save", name=_name(text), text=text, scope=scope)
    yield from do(call, f"save the note `{_name(text)}`")
    return f"I saved the {scope} note `{_name(text)}`: {text}"


def forget(job: Job, text: str) -> Procedure[str]:
    if not job.tools.find("keeps notes"):
        raise Stuck("I have no memory tool, so I have no notes to forget.")
    text = unquoted(text)
    notes = list(NOTE.finditer("\n".join(job.talk.context)))
    best = max(notes, key=lambda note: _overlap(text, f"{note[1]} {note[2]}"), default=None)
    name, scope = _name(text), "user" if re.match(r"(I|my)\b", text, re.I) else "project"
    # Deleting the wrong note loses data, so a recalled note must hold most of the user's words.
    if best and _overlap(text, f"{best[1]} {best[2]}") > len(keywords(text)) / 2:
        name, scope = best[1], "".join(re.findall(r'^<[^>]* scope="(\w+)"', best[0])) or scope
    call = job.tools.call("keeps notes", action="forget", name=name, scope=scope)
    yield from do(call, f"forget the note `{name}`")
    return f"I forgot the note `{name}`."


def answer(job: Job, question: str) -> str:
    needed = 1 if len(keywords(question)) < 3 else 2  # one shared word in a long question is chance
    scored = []
    for source, title, line in _held(job):
        score = _overlap(question, f"{title} {line}")
        if score and source.startswith("My note"):  # the agent has already judged it to be relevant
            score += 1
        scored.append((score, source, line))
    top = max([needed, *(score for score, _, _ in scored)])
    quotes = {line: source for score, source, line in reversed(scored) if score == top}
    best = list(reversed(quotes.items()))[:MAX_QUOTES]
    return "\n".join(f'{source}: "{shortened(line, MAX_QUOTE_WIDTH)}"' for line, source in best) or DONT_KNOW


def _held(job: Job) -> list[tuple[str, str, str]]:
    """Each sentence that might answer a question, with its source and any title that it stands under."""
    context = "\n".join(job.talk.context)
    texts = [(f"My note `{name}` says", name, text) for name, text in NOTE.findall(context)]
    texts += [("Earlier in this conversation", "", text) for text in reversed(job.talk.earlier)]
    texts += [("You said", "", job.talk.request)]
    texts += [("The summary of our conversation says", "", text) for text in SUMMARY.findall(context)]
    texts += [("My instructions say", "", NOTE.sub("", SUMMARY.sub("", context)) + "\n" + job.talk.system)]
    return [
        (source, title, line.strip())
        for source, title, text in texts
        for line in re.split(r"\n|(?<=[.?!]) (?=[A-Z])", text.replace(HINT, ""))
        if line.strip() and line != DONT_KNOW and not line.startswith(("#", "I cannot follow"))  # no facts
        if not is_question(line.strip().removeprefix("Request: "))
    ]


def _overlap(question: str, text: str) -> int:
    return len(keywords(question) & keywords(text))


def _name(text: str) -> str:
    words = [word for word in re.findall(r"[^\W_]+", text.lower()) if keywords(word)]
    return "-".join(words[:NAME_WORDS]) or "note"
