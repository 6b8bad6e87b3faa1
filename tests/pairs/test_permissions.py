"""The book's shell reader, rules, order of steps, guard and settings, against the full agent's."""

import io
import itertools
import json
import random

import pytest

from minicoder import settings as book_settings
from minicoder.full.config.rule_text import parse_rule
from minicoder.full.config.settings import Settings, load_settings
from minicoder.full.permissions.classifier import Classifier
from minicoder.full.permissions.guard import Guard
from minicoder.full.permissions.policy import Policy
from minicoder.permissions import guard as book_guard
from minicoder.permissions import policy as book_policy
from minicoder.permissions import rules as book_rules
from minicoder.permissions.policy import Verdict
from minicoder.question import on_console
from minicoder.tool import Access, Call, Result, Tool
from tests.support import put, scripted

MODES = ("default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
FILES = ("a.txt", "src/a.py", "src/deep/b.py", "private/plan.txt", ".env", ".git/config", "../outside")
COMMANDS = (
    *("ls", "ls -l src", "pwd", "echo hi", "cat a.txt", "head -n 1 src/a.py", "wc -l a.txt", "cat 'a.txt'"),
    *("cat .env", "cat ../outside", "cat private/plan.txt", "cat src/../private/plan.txt", "cat private/*"),
    *("rm a.txt", '"rm" a.txt', "r''m a.txt", r"\rm a.txt", "/bin/rm a.txt", "rm", "rmdir src", "make"),
    *("git push", "git  push origin", "git -C src push", "git log", "cd private"),
    *("sh -c 'rm a.txt'", "eval rm a.txt", "trap 'rm a.txt' EXIT", "echo $(rm a.txt)", "(rm a.txt)"),
    *("echo x > private/plan.txt", "cat < private/plan.txt", "cat plan.txt", "echo 'a; rm a.txt'"),
    *("rm -r private", "cp a.txt private", "grep -r x private"),
)
STARTS = ("X=1 ", "sudo ", "doas ", "env ", "timeout 5 ", "setsid ", "stdbuf -oL ", "xargs ", "! ")
JOINS = (" && ", " || ", "; ", " | ", "\n", " & ")


@pytest.fixture(autouse=True)
def files(root):
    put(root, dict.fromkeys(FILES, "x"))


def generated_lines():
    dice = random.Random(0)
    lines = [*COMMANDS, *(start + "rm a.txt" for start in STARTS)]
    for _ in range(100):
        start = dice.choice(STARTS) if dice.random() < 0.2 else ""
        lines.append(dice.choice(COMMANDS) + dice.choice(JOINS) + start + dice.choice(COMMANDS))
    return lines


def policies(root, mode, **rules):
    def parsed(parse):
        return {kind: [parse(text) for text in texts] for kind, texts in rules.items()}

    book = book_policy.Policy(root, book_settings.Settings(mode=mode, **parsed(book_rules.parse_rule)))
    return book, Policy(root, Settings(mode=mode, **parsed(parse_rule)))


def verdicts(pair, tool, access, hook=""):
    return [policy.decide(Call("", tool, {}, hook), access).verdict for policy in pair]


def test_what_the_book_runs_unasked_the_full_agent_finds_harmless(root):
    book, full = policies(root, "default")
    allowed = 0
    for line in generated_lines():
        taught, grown = verdicts((book, full), "Bash", Access("run", line))
        if taught == Verdict.ALLOW:
            allowed += 1
            assert grown == Verdict.ALLOW and full.read_only(Access("run", line)), line
    assert allowed > 10


@pytest.mark.parametrize("rule", ["Bash(rm *)", "Bash(git push:*)", "Read(private/**)", "Edit(private/**)"])
@pytest.mark.parametrize("rights", [{"mode": "bypassPermissions"}, {"mode": "default", "allow": ["Bash"]}])
def test_neither_runs_unasked_a_line_that_the_other_denies(root, rule, rights):
    pair = policies(root, deny=[rule], **rights)
    lines = generated_lines()
    if rule.startswith("Edit"):  # false alarms: the book guesses that these write to their arguments
        lines = [line for line in lines if "cd private" not in line and "grep" not in line]
    found = {line: verdicts(pair, "Bash", Access("run", line)) for line in lines}
    assert [(line, both) for line, both in found.items() if {*both} == {Verdict.ALLOW, Verdict.DENY}] == []
    assert any(Verdict.DENY in both for both in found.values())


@pytest.mark.parametrize("line", ["grep -r x .", "dd if=private/plan.txt", "npm --prefix src publish"])
def test_only_the_full_agent_knows_what_a_program_makes_of_its_arguments(root, line):
    """The book asks about these, but once the program is allowed, it sees no rule in the way."""
    deny = ["Read(private/**)", "Bash(npm publish *)"]
    access = Access("run", line)
    assert verdicts(policies(root, "default", deny=deny), "Bash", access) == [Verdict.REVIEW, Verdict.DENY]
    assert verdicts(policies(root, "default", deny=deny, allow=["Bash"]), "Bash", access)[1] == Verdict.DENY


def test_the_book_refuses_a_spelling_that_only_the_full_agent_matches(root):
    with pytest.raises(ValueError, match="not a rule"):
        book_rules.parse_rule("bash(rm *)")
    full = Policy(root, Settings(deny=[parse_rule("bash(rm *)")]))
    assert full.decide(Call("", "Bash", {}), Access("run", "rm a.txt")).verdict == Verdict.DENY


@pytest.mark.parametrize(
    "pattern", ["*.py", "a.txt", "./a.txt", "src", "src/**", "src/*.py", "**/deep", "/src/a.py", "SRC/A.PY"]
)
def test_a_path_rule_denies_the_same_files(root, pattern):
    pair = policies(root, "bypassPermissions", deny=[f"Read({pattern})"])
    denied = 0
    for name, (tool, kind) in itertools.product(FILES, [("Read", "read"), ("Write", "write")]):
        taught, grown = verdicts(pair, tool, Access(kind, str(root / name)))
        assert taught == grown, (tool, name)
        denied += taught == Verdict.DENY
    assert denied


@pytest.mark.parametrize("mode", MODES)
def test_the_steps_come_in_the_same_order(root, mode):
    """Every mix of rules and hooks. The two differ on purpose about secrets, and in plan mode."""
    calls = [("Read", "read", name) for name in ("a.txt", "../outside")]
    calls += [("Write", "write", name) for name in ("new.txt", ".git/config", "../new.txt")]
    calls += [("Bash", "run", "ls"), ("Bash", "run", "make"), ("mcp__a__b", "external", "")]
    lists = [(), *itertools.combinations(("allow", "ask", "deny"), 2), ("allow",), ("ask",), ("deny",)]
    for (tool, kind, target), kinds, hook in itertools.product(calls, lists, ("", "allow", "ask")):
        access = Access(kind, str(root / target) if kind in ("read", "write") else target)
        pair = policies(root, mode, **dict.fromkeys(kinds, (tool,)))
        taught, grown = verdicts(pair, tool, access, hook)
        if mode == "plan" and taught == Verdict.DENY and "deny" not in kinds:
            if hook == "allow":  # the full agent lets a hook overrule plan mode
                continue
            if target == "make":
                taught = Verdict.ASK
        assert taught == grown, (tool, target, kinds, hook)


@pytest.mark.parametrize(
    ("mode", "line", "typed", "reviewer", "runs"),
    [
        ("default", "ls", "n", None, True),
        ("default", "make", "y", None, True),
        ("default", "make", "n", None, False),
        ("default", "make", "", None, False),
        ("default", "rm a.txt", "y", None, False),
        ("auto", "make", "n", True, True),
        ("auto", "make", "y", False, False),
        ("auto", "cat .env", "n", True, False),
    ],
)
async def test_the_guards_run_the_same_calls(root, monkeypatch, mode, line, typed, reviewer, runs):
    async def run(call):
        return Result("ran")

    tool = Tool("Bash", "", {}, run, lambda call: Access("run", line))
    book, full = policies(root, mode, deny=["Bash(rm *)"])
    answer = json.dumps({"allow": reviewer})
    for guard in (
        book_guard.Guard(book, scripted(answer), []),
        Guard(full, on_console, classifier=Classifier(scripted(answer), root, list)),
    ):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        result = await guard.wrap(tool).run(Call("id", "Bash", {"command": line}))
        assert (result.text == "ran", result.refused) == (runs, not runs)


@pytest.mark.parametrize("trusted", [True, False])
def test_the_same_files_give_the_same_settings(root, home, trusted):
    personal = {"allow": ["Bash(ls *)"], "deny": ["Read(/x)"]}
    shared = {"allow": ["Bash"], "ask": ["Edit"], "deny": ["Read(/y)"], "defaultMode": "acceptEdits"}
    put(home, {".claude/settings.json": {"permissions": personal}})
    put(root, {".claude/settings.json": {"permissions": shared}})
    put(root, {".claude/settings.local.json": {"permissions": {"deny": ["Bash(rm *)"]}}})

    def summary(settings):
        lists = (settings.allow, settings.ask, settings.deny)
        return settings.mode, [[(str(rule), rule.base or root) for rule in rules] for rules in lists]

    assert summary(book_settings.load_settings(root, trusted)) == summary(load_settings(root, trusted))


@pytest.mark.parametrize("text", ["{", "[]", '{"permissions": {"deny": "Bash"}}'])
@pytest.mark.parametrize("load", [book_settings.load_settings, load_settings])
def test_both_refuse_a_broken_file(root, load, text):
    put(root, {".claude/settings.json": text})
    with pytest.raises(ValueError, match=r"settings\.json"):
        load(root, trusted=True)
