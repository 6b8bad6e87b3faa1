"""The switch. The "real" provider here is a second mock on loopback."""

from course.chapters import chapter

OPEN = """
import os, sys
from course.lab import open_lab
lab = open_lab({number}, {live})
import main, minicoder
from minicoder.printer import Printer
"""
ATTEMPT = """
project = lab.fresh()
session = {session}
await main.answer(session, {prompt!r}, Printer())
print("Made:", sorted(path.name for path in project.glob("*.txt")))
"""
EARLY, LATE = "main.assemble(lab.options())[0]", "main.Assembly(lab.options(), project).session()"
WRITE = 'Create a.txt with "a"'


def test_without_the_switch_keys_and_addresses_go_unused(execute, mock_model, monkeypatch, home):
    monkeypatch.setenv("MINICODER_BASE_URL", mock_model.url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "mock-key")
    printed, _ = execute(
        [
            OPEN.format(number=5, live=False),
            ATTEMPT.format(session=EARLY, prompt=WRITE),
            "print(minicoder.__file__, 'Key:', 'mock-key' in os.environ.values(), os.environ['HOME'])",
            "try: open_lab(5, 'False')\nexcept ValueError as error: print(error)",
        ]
    )
    assert "Made: ['a.txt']" in printed
    assert mock_model.exchanges == []
    assert str(chapter(5).folder) in printed
    assert "Key: False" in printed
    assert str(home) not in printed
    assert "LIVE must be True or False" in printed


def test_live_reaches_the_provider_and_asks_before_anything_runs(execute, mock_model, monkeypatch):
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("MINICODER_BASE_URL", f"{mock_model.url}/v1")
    monkeypatch.setenv("MINICODER_API_KEY", "provider-key")
    monkeypatch.setenv("MINICODER_MODEL", "far-away")
    monkeypatch.setenv("MINICODER_PROTOCOL", "chat")
    mock_model.mock.faults = ["529"]
    everything = f"{WRITE}. Run `ls`. Remember that I prefer tabs."
    printed, _ = execute(
        [
            OPEN.format(number=5, live=False),  # a reader tries the mock first, in the same kernel
            OPEN.format(number=5, live=True),
            ATTEMPT.format(session=EARLY, prompt=f"{WRITE}. Run `echo b > b.txt`."),
            OPEN.format(number=8, live=True),
            ATTEMPT.format(session=LATE, prompt=everything),
            "from unittest.mock import patch\npatch('course.lab.input', lambda: 'y', create=True).start()",
            ATTEMPT.format(session=LATE, prompt=WRITE),
            "print('Key:', 'provider-key' in os.environ.values(), 'Counted:', all(lab.sizes()))",
        ]
    )
    made = [line for line in printed.splitlines() if line.startswith("Made:")]
    assert made == ["Made: []", "Made: []", "Made: ['a.txt']"]
    assert printed.count("Allow? [y/n]") == 2
    assert all(f"Allow {name}?" in printed for name in ("Write", "Bash", "Memory"))
    assert "[retrying" in printed
    assert "Key: False Counted: True" in printed
    assert {(each.protocol, each.body["model"]) for each in mock_model.exchanges} == {("chat", "far-away")}
