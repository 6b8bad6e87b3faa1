"""What each clause of a request means, worked out before anything is done.

A clause is understood when a rule fits the whole of it, or when a tool's description accounts for its every
word. "It" and "them" are understood only when the clause before was about exactly one thing.
"""

import re
from dataclasses import dataclass, field

from mock_model.brain import (
    code,
    editing,
    fix,
    foreign,
    investigate,
    reading,
    recall,
    refactor,
    running,
    small_talk,
    tour,
)
from mock_model.brain.conversation import STOP_FEEDBACK
from mock_model.brain.job import PROTECTED, TEST_COMMAND, Job
from mock_model.brain.rules import RULES, Action
from mock_model.brain.slots import A_FILE, A_FOLDER, QUOTED, TESTS
from mock_model.brain.wording import (
    FILE_NAME,
    clauses,
    is_question,
    is_statement,
    items,
    masked,
    match,
    split,
)

LOOK_BACK = 4  # earlier requests that a chain of "it" may lead through
THE_TESTS = "the tests"

TESTS_FAIL = re.compile(r"^(?=.*test)(?=.*(fail|not pass|must pass))", re.I | re.S)
MENTION = re.compile(r"(?<!\S)@(?=[\w./-]*\.\w)")  # "@a.py" means a.py
COURTESY = re.compile(r"(?:,? (?:for me|please|thanks|thank you))+(?=\??$)", re.I)
PRONOUN = re.compile(r"\b(?:(?:that|this|the) (?:file|function)|it|them|they|that(?=\??$))\b", re.I)
QUOTED_NAME = re.compile(r"`[a-z_]\w*(\(\))?`")
WISH = re.compile(r"\b(want|need|like you|'d like|would like|should)\b", re.I)
# The job looks these up for itself, whichever clause they are in.
SETTING = rf"{PROTECTED} (?:{QUOTED}|\S*[./]\S*|{TESTS})|{TEST_COMMAND} {QUOTED}"
# Every report already quotes its results, so these ask for nothing more.
REDUNDANT = (
    r"(?:tell|show) me (?:what (?:it|they|each) (?:says?|prints?|contains?)|what (?:happens|fails|you find)"
    r"|the (?:results?|output)|(?:if|whether) they pass)"
)
BUG_REPORT = rf"there(?: is|'s) a bug in (?P<path>{A_FILE}|{A_FOLDER})"
ABOUT_FILES = (reading.list_files, reading.read, reading.search, editing.create, editing.delete, code.explain)
EDITS = (editing.append, editing.replace, refactor.prepend)  # after these, "remove it" may mean the new text
ABOUT_TESTS = (tour.diagnose, tour.show_tests, tour.how_to_test, running.run_tests, fix.fix_tests)


@dataclass(frozen=True)
class Meaning:
    clause: str
    action: Action | None  # None if the clause was not understood
    parts: dict[str, str] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        """What "it" would mean in the next clause. Nothing, if there could be any doubt."""
        if self.action in ABOUT_TESTS:
            return THE_TESTS
        if self.action in (code.explain, refactor.add_docstring):
            return self.parts["name"]
        if self.action is editing.create_script:
            return self.parts.get("path", editing.SCRIPT_NAME)
        if self.action is refactor.rename:
            return self.parts["new"]
        if self.action is investigate.find_out and len(items(self.parts["question"])) == 1:
            return self.parts["question"]
        if self.action in (reading.read, code.explain_file, editing.create, *EDITS):
            path = self.parts.get("path") or self.parts.get("paths", "")
            return path if len(items(path)) == 1 else ""
        return ""


def meanings(job: Job) -> list[Meaning]:
    """The meaning of each clause of the request that asks for something, in order."""
    before = Meaning("", None)
    found: list[Meaning] = []
    earlier = job.talk.requests[-LOOK_BACK:] if _looks_back(job.talk.request) else []
    for request in [*earlier, job.talk.request]:
        found = []
        asked = _clauses(request)
        for clause in asked:
            if len(asked) > 1 and _asks_for_nothing(clause):
                continue
            meaning = _meaning(job, clause, before)
            if found and _makes_needless(meaning, found[-1]):
                found.pop()
            if meaning.action not in (small_talk.greet, small_talk.acknowledge):
                before = meaning
            found.append(meaning)
    wanted = [each for each in found if each.action not in (small_talk.greet, small_talk.acknowledge)]
    return wanted or found[:1]


def _asks_for_nothing(clause: str) -> bool:
    return match(SETTING, clause) is not None or match(REDUNDANT, clause) is not None


def _looks_back(request: str) -> bool:
    return any(PRONOUN.search(clause) or clause.lower().startswith("why") for clause in clauses(request))


def _clauses(request: str) -> list[str]:
    if request.startswith(STOP_FEEDBACK) and TESTS_FAIL.search(request):
        return ["Fix the tests"]  # the rest is the hook's output, not a list of things to do
    request = " ".join(split(request.removeprefix(STOP_FEEDBACK), MENTION))
    return [COURTESY.sub("", clause) for clause in clauses(request)]


def _makes_needless(meaning: Meaning, before: Meaning) -> bool:
    """A fix runs the tests anyway, and a remark that is saved needs no other answer."""
    if meaning.action is fix.fix_tests:
        return before.action is tour.diagnose and not is_question(before.clause)
    return meaning.action is recall.remember and meaning.parts["text"] == before.clause


def _meaning(job: Job, clause: str, before: Meaning) -> Meaning:
    meaning = _by_rule(clause) or _as_follow_up(clause, before)
    if meaning and not _better_explained(job, meaning):
        return meaning
    if foreign.fitting_call(job, clause):
        return Meaning(clause, foreign.improvise, {"clause": clause})
    if is_statement(clause) and not WISH.search(clause):
        return Meaning(clause, small_talk.take_note, {"remark": clause})
    if not is_question(clause.removesuffix("?")):  # "Can you add types to a.py?" is an order
        return Meaning(clause, None)
    files = FILE_NAME.findall(clause)
    if len(files) == 1:
        return Meaning(clause, reading.look_up, {"path": files[0], "question": clause})
    return Meaning(clause, recall.reply, {"question": clause})


def _by_rule(clause: str) -> Meaning | None:
    if match(BUG_REPORT, clause):
        return Meaning(clause, tour.diagnose)
    for pattern, action in RULES:
        parts = match(pattern, clause)
        if parts is None:
            continue
        # A name in backticks looks like a quoted path.
        quoted = parts.get("paths") or parts.get("path", "")
        if action in (reading.read, code.explain_file) and QUOTED_NAME.fullmatch(quoted):
            return Meaning(clause, code.explain, {"name": quoted})
        return Meaning(clause, action, parts)
    return None


def _better_explained(job: Job, meaning: Meaning) -> bool:
    """Whether the clause only looks like a request about files, and is for a note or another tool."""
    if meaning.action is code.explain and meaning.parts["name"].isalpha() and is_question(meaning.clause):
        return recall.answer(job, meaning.clause).startswith("My note")
    if meaning.action not in ABOUT_FILES or FILE_NAME.search(meaning.clause) or "files" in meaning.clause:
        return False
    call = foreign.fitting_call(job, meaning.clause)
    return call is not None and call.name.startswith("mcp__")


def _as_follow_up(clause: str, before: Meaning) -> Meaning | None:
    if before.action is small_talk.take_note and match(r"remember (?:it|that|this)", clause) is not None:
        return Meaning(clause, recall.remember, {"text": before.clause})
    if before.subject == THE_TESTS and match("why", clause) is not None:
        return Meaning(clause, tour.diagnose)
    pronouns = list(PRONOUN.finditer(masked(clause)))
    if len(pronouns) != 1 or not before.subject:
        return None
    start, end = pronouns[0].span()
    pronoun = clause[start:end].lower()
    is_file = match(A_FILE, before.subject) is not None
    if pronoun.endswith("function" if is_file else "file"):
        return None
    meaning = _by_rule(clause[:start] + before.subject + clause[end:])
    if meaning is None:
        return None
    if meaning.action is editing.delete and (before.action in (*EDITS, code.explain, investigate.find_out)):
        return None
    if meaning.action is running.run and not before.subject.endswith(".py"):
        return None
    return Meaning(clause, meaning.action, meaning.parts)
