"""Each demo passes on its own chapter, on all later ones and on the full agent, and on nothing less."""

import shutil
from typing import NamedTuple

import pytest

from course.chapters import chapter, chapters
from course.demo import Outcome, demo_for
from course.stage import FULL, perform, prepare

pytestmark = pytest.mark.usefixtures("quick_starts")

NUMBERS = [each.number for each in chapters()]

# The checks that the chapter before fails, by a few of their words. It passes all the others.
BEFORE = {
    1: ["only README.md"],
    2: ["tests pass"],
    3: ["CHANGELOG.md"],
    4: ["started before"],
    5: ["outlasted", "second run knew", "tests pass"],
    6: ["secret", "README.md", "routine"],
    7: ["stayed out"],
    8: ["all three facts", "those notes"],
    9: ["without an error", "all three errors", "too long"],
    10: ["test file", "went on"],
    11: ["server's tool"],
}


class Break(NamedTuple):
    """One change to a chapter, and the checks that fail because of it. All the others still pass."""

    number: int
    file: str
    old: str
    new: str
    spoils: list[str]


NO_SAVING = ("minicoder/tools/files.py", "        save(path, after)", "        pass")
BREAKS = [
    Break(1, "main.py", '.read_text("utf-8-sig")', '.with_name("gone").read_text()', ["only README.md"]),
    Break(2, *NO_SAVING, ["tests pass"]),
    Break(3, *NO_SAVING, ["tests pass", "CHANGELOG.md"]),
    Break(3, "main.py", "instructions.at_start()", '""', ["CHANGELOG.md"]),
    Break(4, "minicoder/scheduler.py", "return self.start_reads()", "return []", ["started before"]),
    Break(4, "minicoder/tools/programs.py", "await process.run([RIP", "process.run([RIP", ["searches"]),
    Break(4, *NO_SAVING, ["TODO.md"]),
    Break(
        5,
        "minicoder/transcript.py",
        "history = History(record)",
        "history = History()",
        ["without an error", "second run knew", "malformed"],
    ),
    Break(5, "minicoder/retry.py", "(0, 200, 408, 429)", "(200, 408, 429)", ["outlasted"]),
    Break(5, "minicoder/loop.py", '("max_tokens", "model_context_window_exceeded")', "()", ["outlasted"]),
    Break(
        5,
        "minicoder/history.py",
        "for call_id in self.unanswered]",
        "for call_id in []]",
        ["without an error", "outlasted", "malformed", "tests pass"],
    ),
    Break(6, *NO_SAVING, ["tests pass"]),
    Break(6, "minicoder/permissions/guard.py", "approved = agreed(call)", "approved = False", ["backup"]),
    Break(6, "minicoder/settings.py", "settings.deny += ", "ignored = ", ["secret", "README.md", "routine"]),
    Break(7, "minicoder/subagent.py", "return Result(words)", 'return Result("Done.")', ["both folders"]),
    Break(
        7,
        "minicoder/subagent.py",
        "return Result(words)",
        "return Result(words + open('reports/trip.py').read())",
        ["stayed out"],
    ),
    Break(8, "minicoder/recall.py", "if found:", "if False:", ["all three facts", "those notes"]),
    Break(
        8,
        "minicoder/recall.py",
        "return [notes[number] for",
        "return notes[-1:] + [notes[number] for",
        ["those notes"],
    ),
    Break(
        9,
        "minicoder/compaction/context.py",
        "self.history.rewrite(shorter)",
        "pass",
        ["without an error", "all three errors", "too long"],
    ),
    Break(10, "minicoder/hooks/runner.py", "code == 2", "code == 3", ["test file", "went on"]),
    Break(10, "main.py", "turn = with_stop_hooks(turn, self.hooks)", "pass", ["went on"]),
    Break(11, "minicoder/mcp/tools.py", 'item.get("text"', 'item.get("words"', ["server's tool"]),
]


def failures(number, script, folder):
    demo = demo_for(chapter(number).folder)
    outcome = perform(script, demo, folder)
    return [claim for claim, holds in demo.judge(outcome).items() if not holds]


@pytest.mark.parametrize(
    ("number", "on"), [(n, on) for n in NUMBERS for on in [*NUMBERS[n - 1 :], "full"]], ids=str
)
def test_a_demo_passes_from_its_chapter_on(number, on, tmp_path):
    assert failures(number, FULL if on == "full" else chapter(on).main, tmp_path) == []


def test_the_first_demo_passes_on_the_openai_twin(tmp_path):
    assert failures(1, chapter(1).folder / "openai_twin.py", tmp_path) == []


def assert_named(claims, expected):
    assert len(claims) == len(expected), claims
    assert all(words in claim for words, claim in zip(expected, claims, strict=True)), claims


@pytest.mark.parametrize("number", NUMBERS)
def test_a_demo_fails_on_the_chapter_before(number, tmp_path):
    script = chapter(number - 1).main if number > 1 else chapter(1).folder / "chatbot.py"
    assert_named(failures(number, script, tmp_path), BEFORE[number])


@pytest.mark.parametrize("change", BREAKS, ids=lambda change: f"{change.number}-{change.spoils[-1]}")
def test_a_demo_fails_when_its_feature_is_broken(change, tmp_path, capfd):
    copy = shutil.copytree(chapter(change.number).folder, tmp_path / "a copy")
    source = (copy / change.file).read_text("utf-8")
    assert change.old in source
    (copy / change.file).write_text(source.replace(change.old, change.new), "utf-8")
    assert_named(failures(change.number, copy / "main.py", tmp_path), change.spoils)
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize("number", NUMBERS)
def test_every_check_is_seen_to_fail_and_none_passes_by_doing_nothing(number, tmp_path):
    demo = demo_for(chapter(number).folder)
    project, home = prepare(tmp_path, demo)
    claims = demo.judge(Outcome(project, home, codes=[1] * len(demo.runs), exchanges=[], notes=[]))
    assert [claim for claim, holds in claims.items() if holds] == []
    seen = BEFORE[number] + [words for change in BREAKS if change.number == number for words in change.spoils]
    own_claims = list(claims)[1:]  # the first, on the exit code, is the same in every demo
    assert [claim for claim in own_claims if not any(words in claim for words in seen)] == []
