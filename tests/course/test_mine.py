"""`run.py N --mine`, on folders as readers leave them."""

import shutil

import pytest

from course import play
from course.chapters import chapter


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(chapter(2).folder, tmp_path / "my agent")


def test_the_demo_runs_on_the_readers_code_and_not_the_books(folder, capfd, quick_starts):
    assert play.main(["2", "--mine", str(folder)]) == 0
    (folder / "main.py").write_text("print('all mine')\n")
    assert play.main(["2", "--mine", str(folder)]) == 1
    output = capfd.readouterr().out
    assert "all mine" in output and "Add --diff" in output


def test_a_diff_ignores_only_trailing_space_and_line_endings(folder, capsys):
    command, main = ["2", "--mine", str(folder), "--diff"], folder / "main.py"
    source = main.read_text("utf-8")
    main.write_text(source.replace("\n", " \t\n").rstrip(), "utf-8-sig", newline="\r\n")
    assert play.main(command) == 0
    main.write_text(source.replace("def main", "def  main"), "utf-8")
    (folder / "minicoder/tool.py").rename(folder / "minicoder/tol.py")
    assert play.main(command) == 1
    output = capsys.readouterr().out
    assert "def  main" in output and "You have no minicoder/tool.py" in output
    assert "Chapter 2 has no minicoder/tol.py" in output


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("main.py", None, "There is no .*main.py"),
        ("minicoder/tool.py", None, "imports minicoder.tool, but there is no .*tool.py"),
        ("minicoder/__init__.py", None, "there is no .*__init__.py"),
        ("minicoder/tool.py", b"x = 1\ndef f()\n", "tool.py, line 2, is not Python"),
        ("main.py", "x = 1".encode("utf-16"), "main.py is not saved as UTF-8"),
    ],
)
def test_what_would_stop_it_is_named(folder, name, content, cause):
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        play.main(["2", "--mine", str(folder)])


def test_a_prompt_is_not_taken_for_the_folder():
    with pytest.raises(ValueError, match="put it before --mine"):
        play.main(["2", "--mine", "Read README.md " * 30])
