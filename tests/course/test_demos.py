"""Each demo passes on its own chapter, on all later ones and on the full agent, and on nothing less."""

import shutil
from dataclasses import replace

import pytest

from course.chapters import chapter, chapters
from course.demo import demo_for
from course.stage import FULL, perform

NUMBERS = [each.number for each in chapters()]
BREAKS = {
    1: ("main.py", '.read_text("utf-8-sig")', '.with_name("gone").read_text()'),
    2: ("minicoder/tools/files.py", "save(locate(args), after)", "pass"),
    3: ("minicoder/instructions.py", "yield path, body.strip()", "yield path, ''"),
    4: ("minicoder/scheduler.py", "return self.start_while(self.read_only)", "return []"),
    5: ("minicoder/transcript.py", "self.history.record = self.append", "pass"),
    6: (
        "minicoder/permissions/guard.py",
        "if isinstance(decision, Deny):\n            why",
        "if False:\n            why",
    ),
    7: ("minicoder/agents/subagent.py", "return Result(start + last)", "return Result(str(findings)[:40])"),
    8: ("minicoder/memory/recall.py", "chosen.append((note.title, block))", "pass"),
    9: ("minicoder/compaction/context.py", "self.history.rewrite(batch.messages)", "pass"),
    10: ("minicoder/hooks/command.py", "code == 2", "code == 3"),
    11: ("minicoder/mcp/content.py", 'str(item["text"])', "'?'"),
}


def failures(number, script, folder):
    demo = demo_for(chapter(number).folder)
    outcome = perform(script, replace(demo, pace=demo.pace and 100), folder)  # slow, for a busy machine
    return [claim for claim, holds in demo.judge(outcome).items() if not holds]


@pytest.mark.parametrize(
    ("number", "on"), [(n, on) for n in NUMBERS for on in [*NUMBERS[n - 1 :], "full"]], ids=str
)
def test_a_demo_passes_from_its_chapter_on(number, on, tmp_path):
    assert failures(number, FULL if on == "full" else chapter(on).main, tmp_path) == []


def test_the_first_demo_passes_on_the_openai_twin(tmp_path):
    assert failures(1, chapter(1).folder / "openai_twin.py", tmp_path) == []


@pytest.mark.parametrize("number", NUMBERS)
def test_a_demo_fails_on_the_chapter_before(number, tmp_path):
    script = chapter(number - 1).main if number > 1 else chapter(1).folder / "chatbot.py"
    assert failures(number, script, tmp_path)


@pytest.mark.parametrize("number", NUMBERS)
def test_a_demo_fails_when_its_feature_is_broken(number, tmp_path, capfd):
    name, old, new = BREAKS[number]
    copy = shutil.copytree(chapter(number).folder, tmp_path / "a copy")
    source = (copy / name).read_text("utf-8")
    assert old in source
    (copy / name).write_text(source.replace(old, new), "utf-8")
    assert failures(number, copy / "main.py", tmp_path)
    output = capfd.readouterr()
    assert "Traceback" not in output.err
    assert number != 1 or "No such file" in output.out.partition("  | ")[2].partition("\n")[2]
