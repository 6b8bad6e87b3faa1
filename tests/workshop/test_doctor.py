import subprocess
import sys

from course import doctor
from course.chapters import ROOT


def test_it_runs_with_no_packages_and_shows_no_secret(monkeypatch, root):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "example.invalid")
    (root / ".env").write_bytes(b"\xef\xbb\xbfexport ANTHROPIC_API_KEY = 'hunter2'\r\nMINICODER_API_KEY=\r\n")
    bare = [sys.executable, "-S", ROOT / "run.py", "doctor"]
    done = subprocess.run(bare, cwd=root, capture_output=True, text=True)
    assert "OPENAI_API_KEY in the environment" in done.stdout
    assert f"ANTHROPIC_API_KEY in {root}" in done.stdout and f"MINICODER_API_KEY in {root}" not in done.stdout
    assert "NO_PROXY" in done.stdout
    assert "hunter2" not in done.stdout and not done.stderr


def test_a_failure_comes_with_its_remedy_and_the_rest_is_still_checked(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sqlite3", None)
    assert doctor.main([]) == 1
    said = capsys.readouterr().out
    assert "FAIL  SQLite FTS5" in said and "python.org" in said and "ok    loopback" in said


def test_a_missing_git_or_key_is_only_a_note(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert doctor.main([]) == 0
    assert "note  git" in capsys.readouterr().out
