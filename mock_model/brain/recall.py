"""Saving notes, and answering a question from what the request itself holds. The brain knows nothing else."""

import re
import zlib
from dataclasses import dataclass

from mock_model.brain.conversation import SUMMARY
from mock_model.brain.job import Job
from mock_model.brain.replay import Procedure, Stuck
from mock_model.brain.toolbox import do
from mock_model.brain.wording import clauses, is_question, is_statement, keywords, listed, shortened, unquoted

MAX_QUOTES = 3
MAX_QUOTE_WIDTH = 400
NAME_WORDS = 5

NOTE = re.compile(r'<note name="([^"]*)"[^>]*>(.*?)</note>', re.S)
DONT_KNOW = "I don't know: nothing in this conversation answers that."
NO_FACTS = re.compile(r"^(Hello\. |I am a mock|I cannot|I don't know|I skipped|Not done:|Noted\.).*", re.M)
KIND_ASKED = re.compile(r"^(what|which) \w+ (?=is|are)", re.I)  # "It is blue" answers "What colour is it?"
PERSONAL = re.compile(r"(I|my)\b", re.I)


@dataclass(frozen=True)
class Note:
    name: str
    scope: str
    text: str


def remember(job: Job, text: str, scope: str = "") -> Procedure[str]:
    text = unquoted(text)
    if not job.tools.find("keeps notes"):
        raise Stuck("I have no memory tool, so I cannot keep that beyond this conversation.")
    scope = _scope_for(text, scope)
    call = job.tools.call("keeps notes", action="save", name=_name(text), text=text, scope=scope)
    yield from do(call, f"save the note `{_name(text)}`")
    kind = f"{scope} note" if "scope" in call.input else "note"
    return f"I saved the {kind} `{_name(text)}`: {text}"


def _scope_for(text: str, asked: str) -> str:
    """`asked` is such as "for the team" or "in this project", if the request said."""
    if "team" in asked:
        return "team"
    if "this" in asked:
        return "project"
    if re.search(r"\b(me|everywhere|all)\b", asked) or PERSONAL.match(text):
        return "user"
    return "project"


def forget(job: Job, text: str) -> Procedure[str]:
    """Delete a note only if the words are its own, or its subject, as "my name" is of "My name is Ada"."""
    if not job.tools.find("keeps notes"):
        raise Stuck("I have no memory tool, so I have no notes to forget.")
    text = unquoted(text)
    notes = _recalled(job)
    statement = re.compile(rf"{re.escape(text)}(\.?| (is|are) [^.\n]*\.?)", re.I)
    meant = [note for note in notes if statement.fullmatch(note.text)]
    if len(meant) == 1:
        return (yield from _delete(job, meant[0].name, meant[0].scope))
    # A note that was not recalled is found by the name that these same words would have saved it under.
    unseen = all(note.name != _name(text) for note in notes)
    if not meant and unseen and len(keywords(text)) > 1 and is_statement(text):
        return (yield from _delete(job, _name(text), _scope_for(text, "")))
    near = [f"“Forget the note `{note.name}`”" for note in notes if _overlap(text, note.text)]
    advice = f" To delete one that mentions it, say {listed(near, 'or')}." if near else ""
    raise Stuck(f"I forgot nothing: I see no one note that is clearly “{text}”.{advice}")


def forget_named(job: Job, name: str) -> Procedure[str]:
    name = unquoted(name)
    scopes = {note.scope for note in _recalled(job) if note.name == name} or {"project"}
    if len(scopes) > 1:
        raise Stuck(f"I forgot nothing: more than one scope has a note called `{name}`.")
    return (yield from _delete(job, name, scopes.pop()))


def _delete(job: Job, name: str, scope: str) -> Procedure[str]:
    if not job.tools.takes("keeps notes", "action"):
        raise Stuck("I have no tool that forgets notes.")
    call = job.tools.call("keeps notes", action="forget", name=name, scope=scope)
    yield from do(call, f"forget the note `{name}`")
    return f"I forgot the note `{name}`."


def _recalled(job: Job) -> list[Note]:
    notes = []
    for found in NOTE.finditer("\n".join(job.talk.context)):
        scope = re.match(r'<[^>]* scope="(\w+)"', found[0])
        notes.append(Note(found[1], scope[1] if scope else "project", found[2].strip()))
    return list(dict.fromkeys(notes))


def reply(job: Job, question: str) -> Procedure[str]:
    yield from ()
    text = answer(job, question)
    if text == DONT_KNOW:
        raise Stuck(text)
    return text


def answer(job: Job, question: str) -> str:
    wanted = keywords(KIND_ASKED.sub("", question))
    needed = 1 if len(keywords(question)) < 3 else 2  # one shared word in a long question is chance
    scored = []
    for source, title, line in _held(job):
        score = _overlap(question, f"{title} {line}")
        if score and source.startswith("My note"):  # the agent has already judged it to be relevant
            score += 1
        elif not wanted <= keywords(line) or (score == 1 and source.startswith("My instructions")):
            score = 0  # any other line must hold every word, and in long instructions one word proves nothing
        scored.append((score, source, line))
    top = max([needed, *(score for score, _, _ in scored)])
    quotes = {line: source for score, source, line in reversed(scored) if score == top}
    best = list(reversed(quotes.items()))[:MAX_QUOTES]
    return "\n".join(f'{source}: "{shortened(line, MAX_QUOTE_WIDTH)}"' for line, source in best) or DONT_KNOW


def _held(job: Job) -> list[tuple[str, str, str]]:
    """Each sentence that might answer a question, with its source and any title that it stands under."""
    context = "\n".join(job.talk.context)
    texts = [(f"My note `{name}` says", name, text) for name, text in NOTE.findall(context)]
    for text in reversed(job.talk.earlier):
        facts = _stated(text) if text in job.talk.requests else text
        texts.append(("Earlier in this conversation", "", facts))
    texts += [("You said", "", _stated(job.talk.request))]
    texts += [("The summary of our conversation says", "", text) for text in SUMMARY.findall(context)]
    texts += [("My instructions say", "", NOTE.sub("", SUMMARY.sub("", context)) + "\n" + job.talk.system)]
    held = []
    for source, title, text in texts:
        for line in re.split(r"\n|(?<=[.?!]) (?=[A-Z])", NO_FACTS.sub("", text)):
            sentence = line.strip()
            if sentence and not line.startswith("#") and not is_question(sentence.removeprefix("Request: ")):
                held.append((source, title, sentence))
    return held


def _stated(request: str) -> str:
    """What a request states. What it asks for is no answer to anything."""
    facts = [
        clause for clause in clauses(request) if is_statement(clause) or clause.lower().startswith("remember")
    ]
    return "\n".join(facts)


def _overlap(question: str, text: str) -> int:
    return len(keywords(question) & keywords(text))


def _name(text: str) -> str:
    words = [word for word in re.findall(r"[^\W_]+", text.lower()) if keywords(word)]
    if len(words) > NAME_WORDS:  # saving a name again replaces it, so notes that begin alike must differ
        words[NAME_WORDS:] = [f"{zlib.crc32(' '.join(words).encode()):08x}"[:4]]
    return "-".join(words) or "note"
