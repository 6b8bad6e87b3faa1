"""Every test runs with a scratch HOME and no provider settings, whatever the machine has."""

import os
import sys
from pathlib import Path

import pytest

pytest_plugins = ["mock_model.fixture"]

OUTSIDE = ("ANTHROPIC_", "OPENAI_", "CLAUDE", "MINICODER_", "XDG_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("MINICODER_HOME", str(folder / "state"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return folder


@pytest.fixture
def root(tmp_path):
    """An empty project folder, with a space in its path."""
    folder = tmp_path.resolve() / "my project"
    folder.mkdir()
    return folder
