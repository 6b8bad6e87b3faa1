"""Which procedure a clause asks for, and the order in which the clauses of a request are carried out."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from mock_model.brain import fix, foreign, investigate, plain, recall, survey, tour
from mock_model.brain.conversation import STOP_FEEDBACK
from mock_model.brain.job import CHANGELOG, Job, spared
from mock_model.brain.replay import Procedure, Stuck, attempt, together
from mock_model.brain.wording import (
    FILE_NAME,
    HINT,
    clauses,
    is_question,
    is_rule,
    is_statement,
    masked,
    match,
    shortened,
    split,
    unquoted,
)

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
PROJECT = r"(?:this|the|my|our) (?:project|repo|repository|code|codebase|program|app)"

Rule = tuple[str, Callable[..., Procedure[str]]]
RULES: list[Rule] = [
    (
        r"(?:fix|repair) .*\b(?:tests?|test suite|bugs?|failures?)\b.*|(?:make|get) .*tests? .*pass.*",
        fix.fix_tests,
    ),
    (
        r"why .*\btests?\b.*\b(?:fail\w*|broken|red)|(?:do|are) (?:all )?the tests (?:pass|fail)\w*",
        tour.diagnose,
    ),
    (r"(?:find|where(?: is|'s)|what(?: is|'s)|is there|are there) (?:the|a|any) bugs?", tour.diagnose),
    (
        rf"(?:what(?: is|'s)|which tests?) (?:is |are )?(?:failing|wrong|broken)(?: with {PROJECT})?",
        tour.diagnose,
    ),
    (rf"what(?: does| is|'s) (?:{PROJECT}|this)(?: do| for| about)?", tour.describe),
    (rf"(?:explain|describe|summari[sz]e|tell me about) {PROJECT}(?: to me)?", tour.describe),
    (r"(?:show(?: me)?|read|open|list|what are|where are)(?: all)? the tests", tour.show_tests),
    (r"(?:what|which) tools (?:do you have|can you use)|(?:list|what are) your tools", tour.name_tools),
    (r"(?P<commands>ls(?: \S+)?|pwd|git (?:status|diff|log))", plain.run),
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
    (r"(?:explain|describe|what does) (?P<question>[^\W_]+_\w+)(?: do)?", investigate.find_out),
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
GREETING = re.compile(r"(hello|hi|hey)( there)?|help( me)?|(what can you do|(who|what|how) are you)\??", re.I)
THANKS = re.compile(r"thanks?( you)?", re.I)
WRITE_INSTRUCTIONS = re.compile(r"\b(create|write) (an? )?AGENTS\.md( for\b|\.?$)", re.I)
MENTION = re.compile(r"(?<!\S)@(?=[\w./-]*\.\w)")  # "@a.py" means a.py
FIX_IT = re.compile(r"(if \w+ fails?,? )?fix (it|them|that|what fails)\??", re.I)
CANNOT = "I cannot follow “{}”: I have no rule for those words, and no tool is described by them."


@dataclass(frozen=True)
class Task:
    clause: str
    procedure: Procedure[str]
    looks_only: bool = False
    creates: str = ""


def follow(job: Job) -> Procedure[str]:
    """Carry out the request, clause by clause, and report on each."""
    if WRITE_INSTRUCTIONS.search(masked(job.talk.request)):  # the other clauses only say what goes in it
        return str((yield from attempt(tour.write_instructions(job))))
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
        entry = " ".join(job.changes).replace("\n", " ")
        stuck = yield from attempt(plain.add_line(job, changelog, f"- {entry}"))
        reports.append(stuck or f"I added a line to {changelog}, as the project's instructions ask.")
    if any(str(report).startswith((recall.DONT_KNOW, "I cannot follow")) for report in reports):
        reports.append(HINT)
    return "\n\n".join(dict.fromkeys(map(str, reports))) or "Noted. I saw nothing in that for me to do."


def _asked(request: str) -> list[str]:
    if request.startswith(STOP_FEEDBACK) and TESTS_FAIL.search(request):
        return ["Fix the tests"]  # the rest is the hook's output, not a list of things to do
    asked = clauses(" ".join(split(request.removeprefix(STOP_FEEDBACK), MENTION)))
    if len(asked) == 1 or re.search(r"\b(tests?|bugs?)\b", request):
        return ["Fix tests" if FIX_IT.fullmatch(each) else each for each in asked]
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
        if procedure is plain.read and not alone and parts["paths"].lower() in ("it", "them", "they", "each"):
            return None
        creates = unquoted(parts["path"]) if procedure is plain.create else ""
        return Task(clause, procedure(job, **parts), procedure in LOOKING, creates)
    return _without_a_rule(job, clause, alone)


def _without_a_rule(job: Job, clause: str, alone: bool) -> Task | None:
    score, tool = foreign.best_tool(job, clause)
    names_a_file = FILE_NAME.findall(clause)
    if GREETING.fullmatch(clause):
        return Task(clause, _say(f"Hello. {HINT}")) if alone else None
    if alone and THANKS.fullmatch(clause):
        return Task(clause, _say("You're welcome."))
    if not alone and REDUNDANT.fullmatch(clause):
        return None
    if is_rule(clause) and not alone and not spared(clause):
        return Task(clause, _say(f"I have no rule for “{shortened(clause, 80)}”, so I did not go by it."))
    if is_statement(clause) or is_rule(clause):
        return None
    about_a_file = names_a_file and is_question(clause)  # then a tool must fit better to be preferred
    if score >= foreign.NAME_WEIGHT + (1 if about_a_file else 0):
        return Task(clause, foreign.improvise(tool, clause))
    if about_a_file or (names_a_file and re.match(r"read|summari|explain|describe", clause, re.I)):
        return Task(clause, _look_up(job, names_a_file, clause if about_a_file else ""), looks_only=True)
    if not is_question(clause):
        return Task(clause, _say(CANNOT.format(shortened(clause, 80))), looks_only=True)
    answer = recall.answer(job, clause)
    how = match(r"how (?:does|do) (?P<question>.+) work", clause)
    if how and answer == recall.DONT_KNOW and job.tools.find("searches files"):
        return Task(clause, investigate.find_out(job, **how), looks_only=True)
    return Task(clause, _say(answer), looks_only=True)


def _look_up(job: Job, names: list[str], question: str) -> Procedure[str]:
    reports = yield from together([tour.look_up(job, name, question) for name in names])
    return "\n\n".join(map(str, reports))


def _say(text: str) -> Procedure[str]:
    yield from ()
    return text
