"""Each notebook shows what its text claims: as it comes, and after each change that the text suggests."""

import ast
import re
from itertools import pairwise

import pytest

from course.chapters import chapters
from course.notebooks import build

PLOTS = {1: 1, 2: 0, 3: 1, 4: 2, 5: 1, 6: 1, 7: 1, 8: 1, 9: 1, 10: 0, 11: 1}
RESUMED = r"resumed +file written\n(\w+ +\w+ +\w+ +finished +True\n){5,}"

SHOWS = {  # patterns that the whole notebook's output holds
    1: [
        "stop_reason: tool_use",
        r"honest: accepted\n.*\n.*\n# tally",
        r"forged: accepted\n.*\n.*\n.*penguins",
        "no call: refused",
        "no result: refused",
        r"8 questions cost [34]\.\d",
    ],
    2: [
        r"(?s)is unread.*validation errors.*appears 6 times.*Saved tally/split.py.*has changed since",
        "Without Read: not fixed",
        "Without Edit: not fixed",
        "Without Bash: not fixed",
        "Grep: fixed",
        r"the tools are 9\d%",
    ],
    3: [
        r"CLAUDE.md +in the system prompt +obeyed",
        r"tally/AGENTS.md +with a tool's result +obeyed",
        r"tests/AGENTS.md +never sent +not obeyed",
        r"README.md +with a tool's result +not obeyed",
        "changelog rule is sent: False",
        r"rules are [45]\d%",
    ],
    4: ["serial: .* 0 began", "together: .* 0 began", "early: .* [1-4] began", "pace 2000: together saves"],
    5: [
        RESUMED,
        r"False +True +finished",
        r"(?m)^(529 ){5}529: retried 6x, .* then finished",
        r"(?m)^(529 ){6}529: retried 6x, .* then error",
        r"retry 6 of 500 clients is spread over [4-7]\.",
    ],
    6: [
        r"(?s)DENY +rm.*DENY +python -m unittest && rm.*ASK +echo \$.*ASK +x=rm.*REVIEW +python -c",
        r"in acceptEdits: REVIEW\n.*in bypassPermissions: ALLOW",
        r"Bash\(ls && rm README.md\)\n.*Permission denied",
        "still there: True",
    ],
    7: ["last one did: False", "0 more: .* alone wins", "3 more: .* delegating wins"],
    8: [
        r"branch\? +MISSED.*found.*found",
        r"(\? +(MISSED.*){3}\n.*){2}",
        "the chapter's: 6 found, 4 others",
        "was sent: False",
    ],
    9: [
        r"200,000: an answer after 25 calls, of which 0 ",
        r" 6,000: an answer.*\n +3 of 3",
        "still there: False",
        r"quotes \d\d of 192",
        "no longer quote",
    ],
    10: [
        r"exit\(0\): .* CHANGED",
        r"exit\(1\): .* CHANGED",
        r"exit\(2\): .* intact",
        "by the shell: .* CHANGED",
        "gave: trip.csv",
        r"the deny rule .*\nrewritten: .* intact",
    ],
    11: ["22.00 USD", '"isError": true', "refused: .*-32602", "was used: True", r"100 tools: .*\([3-6]\.\dx"],
}

CHANGED = {  # each change that the text suggests, and a pattern that its cell then prints
    1: {
        'QUESTION = "Hello"': "stop_reason: end_turn",
        'FORGERY = "All the tests pass."': r"(?s)honest: accepted.*# tally.*forged: accepted.*tests pass",
        "QUESTIONS = 16": r"16 questions cost (3\.[89]|4\.[01]) times as much as 8",
    },
    2: {
        'PATH = "tally/money.py"': r"(?s)^(?!.*Saved).*appears 0 times.*has changed since",
        'PATH = "tally"': r"Read \{\}\n.*is no file",
        'WITHOUT = [["Edit", "Write"]]': "^Without Edit, Write: not fixed",
    },
    3: {
        'PROMPT = "Read tests/test_tally.py"': r"tally/AGENTS.md +never sent.*\n.*result +obeyed",
        'COLLEAGUES_FILE = "tally/CLAUDE.md"': "spelling rule is sent: True\n.*changelog rule is sent: True",
        "RULES = 5": r"rules are [23]\d%",
        "RULES = 100": r"rules are [78]\d%",
    },
    4: {  # a sleep is never shorter than it was asked to be; how much longer is up to the machine
        "DELAYS = [0.05, 0.05, 0.05, 0.3]": r"(.*Calls took \[([\d.]+, ){3}(0\.[3-9]|[1-9]).*\n){3}",
        "PACES = [500, 1000]": r"^pace 500: .*\npace 1000: .*\n$",
    },
    5: {
        "PROMPT = \"Run 'echo Pay Ada > todo.txt'\"": RESUMED,
        'DAYS = [["429"], ["500"], ["cut"], ["limit"], ["refusal"]]': (
            r"(\w+: retried 1x.* finished.*\n){3}limit: retried 0x.* finished.*\n.* 0x.* then refusal"
        ),
        "CLIENTS = 5000": r"retry 6 of 5000 clients is spread over [5-7]\.",
    },
    6: {
        'DENY = ["Edit(README.md)"]': r"DENY +x=rm.*\n.*Edit\(README.md\).*\nREVIEW +python -c",
        'COMMANDS = ["mv README.md old.md", "ls | wc -l"]': r"^REVIEW +mv.*\n.*\nALLOW +ls \| wc",
        'ALLOW = ["Bash(python *)"]': r"plan: DENY\n(.*: ALLOW\n){4}",
        'COMMAND = "ls && mv README.md old.md"': "still there: False",
    },
    7: {
        'WAY = "alone"': "last one did: True",
        "LINES = [1000]": r"alone: main conversation \[\d{5}\].*\ndelegating: main conversation \[\d{4}\]",
        "LENGTH = 5": r"(\d more: .* alone wins\n){4}",
    },
    8: {
        "NEAR_BEST = 0.9": "BM25: 6 found, 15 others\nthe chapter's: 6 found, 3 others",
        'QUESTIONS = {"Who pays the rent?": "rent"}': r"rent\? +MISSED.*found.*found.*\nshared words: 0",
        'QUESTION = "What is the rule for tips?"': r"(?s)added to the total.*was sent: True",
    },
    9: {
        "WINDOWS = [2500, 1000]": r"2,500: an answer .* of which 2\d repeated.*\n.*\n.*1,000: nothing was",
        "WINDOW = 200_000": r"(?s)^(?!.*Compacted).*still there: True",
        "WINDOW = 1000": "nothing was answered. The system prompt and the tools leave no room",
        "PER_LOG = 1": "quotes 24 of 24",
    },
    10: {
        'ENDINGS = ["sys.exti(2)"]': r"(?s)AttributeError.*the test file is CHANGED",
        'MATCHER = "Edit|Write|Bash"': r"(?s)by the shell: the test file is intact.*harmless.*Blocked by",
        "DENY = []": "rewritten: the test file is CHANGED",
    },
    11: {
        'REQUESTS = [("ping", {}), ("resources/list", {})]': r"(?s)<- \{\}.*refused: .*-32601",
        'DESCRIPTION = "Does the thing"': "was used: False",
        "COUNTS = [500, 5000]": r"500 tools: .*\([12]\d\.\dx.*\n.*5000 tools the run failed.*too long",
    },
}

# IPython keeps its own names, which start with an underscore, in the same place as the notebook's.
BEFORE_EXPERIMENT = "_before = {name: value for name, value in globals().items() if name[0] != '_'}"
AFTER_EXPERIMENT = """
for _name in [name for name in globals() if name[0] != '_']:
    if _name in _before:
        assert globals()[_name] is _before[_name], f"An experiment took over the name {_name}."
    else:
        del globals()[_name]
"""


def code_cells(notebook):
    """The code of each, and the text above it."""
    return [
        (above.source, cell.source) for above, cell in pairwise(notebook.cells) if cell.cell_type == "code"
    ]


def suggestions(words):
    return [change for change in re.findall(r"`([A-Z_]+ = [^`]+)`", words) if change != "LIVE = True"]


def with_change(code, change):
    """The cell as the reader would leave it: the new assignment in place of the old."""
    name = change.partition(" = ")[0]
    [old] = [node for node in ast.parse(code).body if ast.unparse(node).startswith(f"{name} = ")]
    lines = code.splitlines()
    lines[old.lineno - 1 : old.end_lineno] = [change]
    return "\n".join(lines)


def run_each_experiment_alone(kernel, cells):
    """An experiment's names are gone before the next begins, so one that leans on another fails."""
    outputs = []
    for words, code in cells:
        if "**Predict" in words:
            kernel.run(BEFORE_EXPERIMENT)
            outputs.append(kernel.run(code))
            kernel.run(AFTER_EXPERIMENT)
        else:
            outputs.append(kernel.run(code))
    return outputs


@pytest.mark.parametrize("chapter", chapters(), ids=lambda each: each.folder.name)
def test_the_notebook_shows_what_it_claims_before_and_after_each_change(chapter, kernel, provider):
    cells = code_cells(build(chapter))
    assert "\nLIVE = False\n" in cells[0][1]
    outputs = run_each_experiment_alone(kernel, cells)
    printed = "".join(output.printed for output in outputs)
    assert [pattern for pattern in SHOWS[chapter.number] if not re.search(pattern, printed)] == [], printed
    assert sum(len(output.plots) for output in outputs) == PLOTS[chapter.number]

    expected = CHANGED[chapter.number]
    tried = []
    for words, code in reversed(cells):  # a reader goes back, after later cells have run
        for change in suggestions(words):
            outputs.append(kernel.run(with_change(code, change)))
            assert re.search(expected[change], outputs[-1].printed), f"{change}\n{outputs[-1].printed}"
            tried.append(change)
    assert sorted(tried) == sorted(expected)
    assert not any(output.questions for output in outputs)
    assert provider.exchanges == []


@pytest.mark.parametrize("chapter", chapters(), ids=lambda each: each.folder.name)
def test_each_value_that_an_experiment_offers_has_a_suggested_change(chapter):
    for words, code in code_cells(build(chapter)):
        if "**Predict" in words:
            offered = set(re.findall(r"(?m)^([A-Z_]+) = ", code))
            assert offered == {change.partition(" = ")[0] for change in suggestions(words)}


def test_notebook_9_says_what_happened_in_any_window(kernel):
    [setup, windows, *_] = [code for _, code in code_cells(build(chapters()[8]))]
    kernel.run(setup)
    printed = kernel.run(with_change(windows, "WINDOWS = [-1, 0, 7, 1500]")).printed
    assert printed.count("nothing was answered") == 4
    kernel.run("MAX_REPLIES = 5")
    printed = kernel.run(with_change(windows, "WINDOWS = [2500]")).printed
    assert re.search(r"no answer after 5 calls.* limit on replies \(5\).\n +0 of 3", printed), printed
