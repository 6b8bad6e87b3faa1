"""What differs on macOS and Windows, tested on any machine. `wine.sh` runs the real thing."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from course import bootstrap
from minicoder.full.common import atomic
from mock_model.brain.conversation import Call, Result
from mock_model.brain.outcome import Outcome
from mock_model.brain.python3 import with_either_python
from mock_model.brain.replay import Step
from mock_model.brain.toolbox import listed_paths, matching_paths

WINDOWS = SimpleNamespace(platform="win32", argv=["run.py"], exit=sys.exit)


@pytest.mark.parametrize(("machine", "capped"), [("x86_64", True), ("arm64", False)])
def test_only_an_intel_mac_is_held_to_the_last_cryptography_with_a_wheel(machine, capped):
    wanted = {each.name: each for each in map(Requirement, bootstrap.requirements(["*"]))}
    cap = wanted["cryptography"]
    assert cap.marker.evaluate({"sys_platform": "darwin", "platform_machine": machine}) == capped
    assert "48.0.1" in cap.specifier and "49.0.0" not in cap.specifier


def test_a_pin_must_match_and_another_platforms_package_is_not_missed():
    assert bootstrap.is_met(f"pytest=={pytest.__version__}")
    assert not bootstrap.is_met("pytest==1.0")
    assert bootstrap.is_met("no-such-thing; sys_platform == 'plan9'")


def test_on_windows_ctrl_c_is_left_to_the_python_in_the_venv(monkeypatch):
    def child(argv):
        signal.raise_signal(signal.SIGINT)
        return subprocess.CompletedProcess(argv, 7)

    monkeypatch.setattr(bootstrap, "sys", WINDOWS)
    monkeypatch.setattr(bootstrap, "subprocess", SimpleNamespace(run=child))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises((SystemExit, KeyboardInterrupt)) as ending:
            bootstrap.restart()
    finally:
        signal.signal(signal.SIGINT, usual)
    assert ending.value.args == (7,)


@pytest.fixture
def held_open(root, monkeypatch):
    """A file that Windows will not replace."""

    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    path = root / "a.txt"
    path.write_bytes(b"the old, longer content")
    monkeypatch.setattr(atomic, "sys", WINDOWS)
    monkeypatch.setattr(atomic, "PAUSES", (0,))
    monkeypatch.setattr(Path, "replace", refuse)
    return path


def test_on_windows_a_file_that_is_open_elsewhere_is_written_in_place(held_open, root):
    atomic.save(held_open, b"new")
    assert [path.read_bytes() for path in root.iterdir()] == [b"new"]


def test_if_writing_in_place_fails_a_whole_copy_is_kept_and_named(held_open, root, monkeypatch):
    def fsync(number):
        if os.path.samestat(os.fstat(number), held_open.stat()):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="may be half written") as failure:
        atomic.save(held_open, b"new")
    [copy] = root.glob("*.saved")
    assert copy.read_bytes() == b"new" and copy.name in str(failure.value)


def test_the_mock_reads_a_test_run_with_windows_line_ends():
    assert Outcome.of(Result("Ran 3 tests in 0.1s\r\n\r\nOK\r\n")).verdict == "Ran 3 tests, OK"
    failing = Outcome.of(Result("FAIL: test_a (t.T.test_a)\r\nAssertionError: 1 != 2\r\n", failed=True))
    assert failing.failures == {"test_a (t.T.test_a)": "AssertionError: 1 != 2"}


def test_the_mock_reads_windows_paths():
    assert listed_paths(".\\tally\\split.py\ntests\\a.py")[0] == ["tally/split.py", "tests/a.py"]
    assert listed_paths(".\\a\\b.py:3:print('\\n')")[0] == ["a/b.py:3:print('\\n')"]
    assert matching_paths(".\\a\\b.py:3:x\n.\\a\\b.py:4:y") == ["a/b.py"]


def shell_call(command):
    return Call("Bash", {"command": command})


def run_twice():
    [first] = yield Step("Once.", (shell_call("python -B -m unittest"),))
    [second] = yield Step("Twice.", (shell_call("python a.py"),))
    return first.text + second.text


@pytest.mark.parametrize("complaint", ["bash: line 1: python: command not found", "sh: 1: python: not found"])
def test_with_no_python_the_mock_tries_python3_and_keeps_to_it(complaint):
    procedure = with_either_python(run_twice())
    assert next(procedure).calls == (shell_call("python -B -m unittest"),)
    retry = procedure.send([Result(f"{complaint}\nExit code 127", failed=True)])
    assert retry.calls == (shell_call("python3 -B -m unittest"),)
    assert procedure.send([Result("1")]).calls == (shell_call("python3 a.py"),)
    with pytest.raises(StopIteration, match=r"^12\nThere is no `python` here"):
        procedure.send([Result("2")])


def test_a_program_that_itself_misses_python_is_not_run_again():
    procedure = with_either_python(run_twice())
    next(procedure)
    step = procedure.send([Result("F\nsh: 1: python: not found\nExit code 1", failed=True)])
    assert step.calls == (shell_call("python a.py"),)
