"""`run.py classroom` as the instructor starts it, and a student following the slip."""

import os
import re
import subprocess
import sys

import pytest

from course import live
from course.chapters import ROOT
from course.classroom import cli
from mock_model.mock import Mock
from mock_model.server import serve

KEY = "the-instructors-own-key"


@pytest.fixture
def hold(monkeypatch, tmp_path):
    """Runs the command, with `lesson(room, slips)` in place of the wait for Ctrl+C."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(live, "ROOT", tmp_path)

    def hold(*arguments, lesson=lambda room, slips: None):
        slips = tmp_path / "room" / "slips.txt"
        monkeypatch.setattr(cli, "watch", lambda room: lesson(room, slips.read_text()))
        assert cli.main(["--port", "0", "--dir", str(slips.parent), *arguments]) == 0
        return slips

    return hold


def test_the_slip_runs_a_chapter_and_the_full_agent(hold, root, monkeypatch, capsys):
    (root / "notes.txt").write_text("The bus leaves at nine.\n")
    student = os.environ | {"PYTHONPATH": str(ROOT / "python")}

    def lesson(room, slips):
        env = student | dict(re.findall(r"export (\w+)=(\S+)", slips))

        def run(*argv):
            argv = [sys.executable, *argv]
            return subprocess.run(argv, cwd=root, env=env, input="y\n" * 20, capture_output=True, text=True)

        chapter = run(ROOT / "run.py", "3", "--live")
        assert chapter.returncode == 0, chapter.stdout + chapter.stderr
        assert "nine" in run("-m", "minicoder", "-p", "Read notes.txt").stdout
        assert KEY not in slips + chapter.stdout + chapter.stderr
        assert room.ledger.seats()[0].requests == len(provider.exchanges)
        assert list(cli.table(room).columns[1].cells) == [str(len(provider.exchanges))] * 2

    with serve(Mock(), key=KEY) as provider:
        monkeypatch.setenv("MINICODER_API_KEY", KEY)
        hold("--students", "1", "--live", "--model", "sonnet", "--base-url", provider.url, lesson=lesson)
    assert KEY not in str(capsys.readouterr())


def test_a_restart_keeps_every_token_but_a_reissued_one(hold):
    def tokens(*arguments):
        return re.findall(r"API_KEY=(\S+)", hold(*arguments).read_text())

    first, second, third = tokens("--students", "2"), tokens("--reissue", "2"), tokens("--students", "3")
    assert first[0] == second[0] and first[1] != second[1]
    assert third[:2] == second and len(set(third)) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="modes are POSIX's")
def test_by_default_it_is_for_this_machine_and_this_user(hold):
    slips = hold()
    assert "http://127.0.0.1:" in slips.read_text()
    assert {path.stat().st_mode & 0o777 for path in slips.parent.iterdir()} == {0o600}


@pytest.mark.parametrize("arguments", ["--dollars nan", "--tokens 0", "--students 0", "--host 0.0.0.0"])
def test_options_that_make_no_sense(arguments):
    with pytest.raises(SystemExit, match="2"):
        cli.parse(arguments.split())


def test_a_damaged_ledger_is_named_and_kept(hold):
    ledger = hold().with_name("ledger.sqlite")
    ledger.write_text("not a database")
    with pytest.raises(ValueError, match="Cannot keep the ledger"):
        hold()
    assert ledger.read_text() == "not a database"
