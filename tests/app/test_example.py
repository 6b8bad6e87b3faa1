import runpy

from course.chapters import ROOT


def test_the_library_example_runs(root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    runpy.run_path(str(ROOT / "examples" / "custom_tool.py"))
    assert "3 words" in capsys.readouterr().out
