"""`run.py notebook N`, short of Jupyter itself."""

import nbformat
import pytest

from course import notebooks


@pytest.fixture
def opened(tmp_path, monkeypatch):
    launches = []
    monkeypatch.setattr(notebooks, "FOLDER", tmp_path / "my work")
    monkeypatch.setattr(notebooks, "launch", lambda *arguments: launches.append(arguments))
    return launches


def test_it_makes_a_valid_notebook_and_opens_it(opened):
    assert notebooks.main(["4", "--no-browser", "--port", "9000"]) == 0
    [(path, extra)] = opened
    assert (path.name, extra) == ("04_streaming.ipynb", ["--no-browser", "--port=9000"])
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert notebook.cells[0].source.startswith("# 4. ")


def test_a_readers_copy_is_never_overwritten(opened, capsys):
    notebooks.main(["1"])
    path = opened[0][0]
    mine = path.read_text("utf-8").replace("penguins", "puffins")
    for content, stale in [(mine, False), ("from an older book, or broken", True)]:
        path.write_text(content, "utf-8")
        notebooks.main(["1"])
        assert path.read_text("utf-8") == content
        assert ("has changed since" in capsys.readouterr().out) == stale


def test_a_copy_of_format_1_opens_untouched_and_says_how_to_get_a_fresh_one(opened, capsys, kernel):
    first_cell = "from course.lab import open_lab\n\nLIVE = False\nlab = open_lab(4, LIVE)\n\nimport main"
    old = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(first_cell)])
    old.metadata = {"kernelspec": notebooks.KERNEL, "minicoder": {"version": 1, "source": "0123456789ab"}}
    path = notebooks.FOLDER / "04_streaming.ipynb"
    path.parent.mkdir()
    nbformat.write(old, path)
    before = path.read_bytes()

    assert notebooks.main(["4"]) == 0
    assert opened == [(path, [])]
    assert path.read_bytes() == before
    for said in (capsys.readouterr().out, kernel.attempt(first_cell).error):
        assert "from an earlier edition" in said
        assert "rename 04_streaming.ipynb and run `python run.py notebook 4`" in said
        assert "Traceback" not in said

    path.rename(path.with_name("old.ipynb"))
    notebooks.main(["4"])
    assert nbformat.read(path, 4).metadata.minicoder.version == notebooks.VERSION


def test_an_unknown_chapter_is_named(opened):
    with pytest.raises(ValueError, match="There is no chapter 12"):
        notebooks.main(["12"])
    assert opened == []
