"""Which procedure a clause asks for, and the order in which the clauses of a request are carried out."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from mock_model.brain import fix, foreign, investigate, plain, recall, survey
from mock_model.brain.conversation import STOP_FEEDBACK
from mock_model.brain.job import CHANGELOG, Job
from mock_model.brain.replay import Procedure, Stuck, attempt, together
from mock_model.brain.wording import FILE_NAME, clauses, is_question, is_statement, match, shortened, unquoted

# Patterns see a clause with its quotations masked, so one quotation is one word.
WORD = r"[^\s,?]+"
WORDS = rf"{WORD}(?:(?:,? and |, ){WORD})*"
THE_FILE = r"(?:the |a |an )?(?:new |empty )?(?:files? )?(?:called |named )?"
PATH = rf"{THE_FILE}(?P<path>{WORD})"
PATHS = rf"{THE_FILE}(?P<paths>{WORDS})"
FOLDER = rf"(?P<folder>(?:the |this |my )?(?:current )?{WORDS}(?: folder| directory)?)"
IN_FOLDER = rf"(?: (?:in|under|inside|of) {FOLDER})?"
TEXT = r"(?:the (?:line|text|word|words|content|contents):? )?(?P<text>.+?)"
# "Add a docstring to x.py" describes text. The brain can only copy text, so that must not match.
LITERAL = rf"(?!(?:an?|some) ){TEXT}"
SWAP = r"(?:replace|change) (?P<every>every |all )?(?P<old>.+?) (?:with|to|by) (?P<new>.+?)"
LISTING = r"(?:list|show(?: me)?|find|what|which)(?: all)?(?: the)?(?: (?P<kind>[\w.*]+))?? files"
REPORT = r"(?:and )?report(?:ing)? (?:every|each|all)(?: the)? lines? (?:with|containing|that contains?)"

Rule = tuple[str, Callable[..., Procedure[str]]]
RULES: list[Rule] = [
    (
        r"(?:fix|repair) .*\b(?:tests?|test suite|bugs?|failures?)\b.*|(?:make|get) .*tests? .*pass.*",
        fix.fix_tests,
    ),
    (rf"go through {FOLDER},? one (?:file )?(?:at a time|by one),? {REPORT} {TEXT}", survey.survey),
    (rf"(?:use|call) (?:the )?(?P<name>{WORD})(?: tool)?(?: with (?P<arguments>.+))?", foreign.use),
    (r"(?:ask|use|have|get) an? (?:sub-?)?agent (?:to )?(?P<task>.+)", investigate.delegate),
    (
        r"remember(?P<scope>,? (?:for|in) [\w ]+?(?=[,:]| that)|,? everywhere)?[,:]?(?: that)? (?P<text>.+)",
        recall.remember,
    ),
    (r"forget (?:that |about |the note (?:about )?)?(?P<text>.+)", recall.forget),
    (
        rf"(?:find out|investigate) (?P<question>.+?)(?: (?:in|under) (?P<folder>{WORD}/))?",
        investigate.find_out,
    ),
    (r"(?:find )?(?P<question>(?:where|which files?) .*[`_].*)", investigate.find_out),
    (rf"explore {FOLDER} for {TEXT}", investigate.explore),
    (
        r"(?:re-?)?run (?:all |the |all the )?(?:unit )?(?:tests|test suite)(?: again| with .+)?",
        plain.run_tests,
    ),
    (r"(?:run|execute):? (?:the (?:shell )?commands? )?(?P<commands>.+?)", plain.run),
    (rf"{LISTING}(?: are(?: there)?)?(?: here)?{IN_FOLDER}", plain.list_files),
    (
        rf"(?:list|find)(?: the| all)? files (?:matching|named|called) (?P<pattern>{WORD}){IN_FOLDER}",
        plain.list_files,
    ),
    (r"(?:list|find) (?P<pattern>\S*\*\S*)", plain.list_files),
    (rf"list {FOLDER}", plain.list_files),
    (rf"what(?: is|'s) in (?P<folder>{WORD}/|th(?:is|e) (?:project|folder|directory))", plain.list_files),
    (rf"(?:search|grep|look) (?:in |through )?{FOLDER} for {TEXT}", plain.search),
    (rf"(?:search for|grep for|grep|look for|find)(?: every| all)? {TEXT}{IN_FOLDER}", plain.search),
    (rf"(?:read|open|cat|print|show(?: me)?|look at)(?: the contents? of)? {PATHS}", plain.read),
    (rf"(?:tell me )?what (?:does |do )?{PATHS} (?:says?|contains?)", plain.read),
    (rf"what(?: is|'s) in {PATHS}", plain.read),
    (
        rf"(?:create|write|make) {PATH},? (?:with|containing|saying|that (?:says|contains)):? {LITERAL}",
        plain.create,
    ),
    (rf"(?P<overwrite>overwrite) {PATH} with {LITERAL}", plain.create),
    (rf"(?:write|save) {LITERAL} (?:to|into|in) {THE_FILE}(?P<path>`_+`|\S*\.\w+)", plain.create),
    (rf"create {PATH}", plain.create),
    (rf"{SWAP} in {PATH}", plain.replace),
    (rf"in {PATH},? {SWAP}", plain.replace),
    (
        rf"(?:append|add) (?:a line (?=`))?{LITERAL} to (?:the end of )?{THE_FILE}(?P<path>`_+`|\S*[./]\w+)",
        plain.append,
    ),
    (rf"(?:delete|remove) (?P<folder>the (?:folder|directory) )?{PATHS}", plain.delete),
]
LOOKING = (plain.read, plain.list_files, plain.search, investigate.find_out, investigate.explore)
# Every report already quotes its results, so these ask for nothing more.
REDUNDANT = re.compile(
    r"(tell|show) me (what|the (result|output))\b.*|summari[sz]e (it|them|each).*|thanks?( you)?", re.I
)
TESTS_FAIL = re.compile(r"^(?=.*test)(?=.*(fail|not pass|must pass))", re.I | re.S)
GREETING = re.compile(r"(hello|hi|hey|help|what can you do|who are you)\??", re.I)
HINT = "Try “Read README.md”, “Search for `TODO`” or “Fix the failing tests”."
HELLO = f"I am a mock model with a few fixed rules. {HINT}"
CANNOT = (
    "I cannot follow “{}”. I am a mock model with a few fixed rules, and none of my tools fits it. " + HINT
)


@dataclass(frozen=True)
class Task:
    clause: str
    procedure: Procedure[str]
    looks_only: bool = False
    creates: str = ""


def follow(job: Job) -> Procedure[str]:
    """Carry out the request, clause by clause, and report on each."""
    asked = _asked(job.talk.request)
    tasks = [task for clause in asked if (task := _task(job, clause, alone=len(asked) == 1))]
    reports: list[str | Stuck] = []
    missing: list[str] = []
    for looks_only, group in groupby(tasks, key=lambda task: task.looks_only):
        if looks_only:
            reports += yield from together([task.procedure for task in group])
            continue
        for task in group:
            if needs := [path for path in missing if path in task.clause]:
                reports.append(f"I skipped “{task.clause}”, because I could not write {needs[0]}.")
                continue
            reports.append((yield from attempt(task.procedure)))
            if task.creates and isinstance(reports[-1], Stuck):
                missing.append(task.creates)
    if job.changes and (changelog := job.rule(CHANGELOG)):
        stuck = yield from attempt(
            plain.add_line(job, changelog, "- " + " ".join(job.changes).replace("\n", " "))
        )
        reports.append(stuck or f"I added a line to {changelog}, as the project's instructions ask.")
    return "\n\n".join(dict.fromkeys(map(str, reports))) or "Noted. I saw nothing in that for me to do."


def _asked(request: str) -> list[str]:
    if request.startswith(STOP_FEEDBACK) and TESTS_FAIL.search(request):
        return ["Fix the tests"]  # the rest is the hook's output, not a list of things to do
    asked = clauses(request.removeprefix(STOP_FEEDBACK))
    if re.search(r"\btests?\b", request):
        return [
            re.sub(r"(?i)^(if \w+ fails?,? )?fix (it|them|that|what fails)$", "Fix tests", each)
            for each in asked
        ]
    return asked


def _task(job: Job, clause: str, alone: bool) -> Task | None:
    score, _ = foreign.best_tool(job, clause)
    names_a_file = FILE_NAME.findall(clause)
    for pattern, procedure in RULES:
        if (parts := match(pattern, clause)) is None:
            continue
        # "List the tickets" reads like a request about files, until a tool called list_tickets turns up.
        generic = procedure in (plain.list_files, plain.read, plain.search, plain.create, plain.delete)
        if generic and score >= 2 * foreign.NAME_WEIGHT and not names_a_file and "files" not in clause:
            break
        if (
            not alone
            and parts.get("paths", "").lower() in ("it", "them", "they", "each")
            and procedure is plain.read
        ):
            return None
        creates = unquoted(parts["path"]) if procedure is plain.create else ""
        return Task(clause, procedure(job, **parts), procedure in LOOKING, creates)
    return _without_a_rule(job, clause, alone)


def _without_a_rule(job: Job, clause: str, alone: bool) -> Task | None:
    score, tool = foreign.best_tool(job, clause)
    names_a_file = FILE_NAME.findall(clause)
    if GREETING.fullmatch(clause):
        return Task(clause, _say(HELLO)) if alone else None
    if not alone and REDUNDANT.fullmatch(clause):
        return None
    if is_statement(clause) or re.match(r"(never|do not|don't|always)\b", clause, re.I):
        return None
    if score >= foreign.NAME_WEIGHT + bool(names_a_file and is_question(clause)):
        return Task(clause, foreign.improvise(tool, clause))
    if names_a_file and (is_question(clause) or re.match(r"read|summari|explain|describe", clause, re.I)):
        paths = ", ".join(f"`{name}`" for name in names_a_file)
        return Task(clause, plain.read(job, paths, clause if is_question(clause) else ""), looks_only=True)
    text = recall.answer(job, clause) if is_question(clause) else CANNOT.format(shortened(clause, 80))
    return Task(clause, _say(text), looks_only=True)


def _say(text: str) -> Procedure[str]:
    yield from ()
    return text
