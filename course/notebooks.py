"""`run.py notebook N`: make the reader's own copy of a chapter's notebook, and open it in Jupyter."""

import argparse
import hashlib
import json
import os
import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from course.chapters import IN_CHECKOUT, ROOT, Chapter, chapter
from course.exercises.work import work_folder
from course.program import program

FOLDER = work_folder() / "notebooks"
VERSION = 2  # of a copy's format; it goes up when older copies can no longer run
KERNEL = {"name": "python3", "display_name": "Minicoder", "language": "python"}


def build(this: Chapter) -> Any:
    notebook = import_module("jupytext").read(this.folder / "notebook.py", fmt="py:percent")
    notebook.metadata = {"kernelspec": KERNEL, "minicoder": {"version": VERSION, "source": digest(notebook)}}
    return notebook


def digest(notebook: Any) -> str:
    return hashlib.sha256(json.dumps([cell.source for cell in notebook.cells]).encode()).hexdigest()[:12]


def version_of(path: Path) -> int:
    try:
        return int(json.loads(path.read_bytes())["metadata"]["minicoder"]["version"])
    except (ValueError, KeyError, TypeError):  # it does not say, so there is nothing to warn of
        return VERSION


def earlier_edition(this: Chapter) -> str:
    return (
        f"This notebook is from an earlier edition of the book, and cannot run on today's chapter "
        f"{this.number}. Its text and saved outputs can still be read. For a fresh one, rename "
        f"{this.folder.name}.ipynb and run `{program()} notebook {this.number}` again."
    )


def make(this: Chapter, folder: Path) -> Path:
    """A copy that exists is the reader's, outputs and all, and is never written to."""
    path, notebook = folder / f"{this.folder.name}.ipynb", build(this)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(import_module("nbformat").writes(notebook))
        print(f"Made {path}.")
    elif version_of(path) < VERSION:
        print(f"Kept your {path}. {earlier_edition(this)}")
    elif digest(notebook).encode() in path.read_bytes():
        print(f"Kept your {path}. To start again, rename or delete it.")
    else:
        print(f"Kept your {path}. The book's has changed since: to get it, rename or delete yours.")
    return path


def install_kernel(folder: Path) -> dict[str, str]:
    """The variables that put this Python ahead of any other kernel of its name. Nothing else is touched."""
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = folder / "kernels" / KERNEL["name"] / "kernel.json"
    spec.parent.mkdir(parents=True)
    env = {"PYTHONPATH": str(ROOT), "TMPDIR": str(folder)}  # what a killed kernel leaves goes with the folder
    metadata = {"supported_encryption": ["curve"]}
    spec.write_text(json.dumps({**KERNEL, "argv": argv, "env": env, "metadata": metadata}))
    return {"JUPYTER_PATH": str(folder)}


def launch(path: Path, extra: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True) as scratch:
        os.environ.update(install_kernel(Path(scratch)))
        settings = ["--ip=127.0.0.1", f"--ServerApp.root_dir={path.parent}"]
        settings += [f"--JupyterNotebookApp.default_url=/notebooks/{path.name}"]
        settings += ["--MappingKernelManager.transport_encryption=auto"]
        import_module("notebook.app").main([*settings, *extra])


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run.py notebook", description="Open a chapter's notebook in Jupyter.")
    parser.add_argument("chapter", help="its number")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, help="the first one to try (default: 8888)")
    options = parser.parse_args(arguments)
    if not IN_CHECKOUT and not (find_spec("notebook") and find_spec("jupytext")):
        raise ValueError("The notebooks need more packages. Install minicoder[notebooks].")
    try:
        path = make(chapter(options.chapter), FOLDER)
    except OSError as error:
        raise ValueError(f"Cannot make the notebook: {error}") from error
    extra = []
    if options.no_browser:
        extra.append("--no-browser")
    if options.port:
        extra.append(f"--port={options.port}")
    launch(path, extra)
    return 0
