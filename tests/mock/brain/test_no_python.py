"""macOS and Debian have no `python`, only `python3`."""

import shutil
import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_the_sample_is_fixed_with_python3(sample, home, monkeypatch):
    (home / "python3").symlink_to(sys.executable)
    for name in ("bash", "rg"):
        (home / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(home))
    answer = sample.ask("Fix the failing tests.")
    commands = [arguments["command"] for name, arguments in sample.calls if name == "Bash"]
    assert commands == ["python -B -m unittest", "python3 -B -m unittest", "python3 -B -m unittest"]
    assert "The tests pass now" in answer and "I used `python3`" in answer
