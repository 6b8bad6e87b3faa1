"""Runs cells in a real kernel, the same one that `run.py notebook` gives Jupyter."""

import nbformat
import pytest
from nbclient import NotebookClient

from course.notebooks import KERNEL, install_kernel


@pytest.fixture
def execute(tmp_path, tmp_path_factory, monkeypatch):
    """Takes a notebook or cells of code, and gives all that they printed and how many plots they drew."""
    monkeypatch.setenv("JUPYTER_PATH", install_kernel(tmp_path / "jupyter")["JUPYTER_PATH"])
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp() / "matplotlib"))  # one font cache

    def run(notebook):
        if isinstance(notebook, list):
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in notebook])
        NotebookClient(notebook, kernel_name=KERNEL["name"]).execute(cwd=str(tmp_path))
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        assert not [each.text for each in outputs if each.get("name") == "stderr" and "Warning" in each.text]
        printed = "".join(each.text for each in outputs if each.get("name") == "stdout")
        return printed, sum("image/png" in each.get("data", ()) for each in outputs)

    return run
