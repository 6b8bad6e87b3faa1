"""`run.py test` and `run.py lint`."""

import os
import subprocess
import sys
from pathlib import Path

from course.chapters import PACKAGE, ROOT, chapters

IMPORTED = ("python", "mock_model", "course", "steps", "benchmarks")
NOT_IMPORTED = r"^course.(sample|evals.tasks)|notebook\.py"
MAX_WORKERS = 8  # each loads all of the tests


def python(*arguments: str, cwd: Path = ROOT, path: Path = PACKAGE.parent) -> int:
    paths = os.pathsep.join([str(path), str(ROOT)])
    env = {**os.environ, "PYTHONPATH": paths, "MYPYPATH": paths}
    return subprocess.run([sys.executable, *arguments], cwd=cwd, env=env).returncode


def test(arguments: list[str]) -> int:
    """With no arguments, everything on every core. Otherwise the arguments are pytest's."""
    if arguments:
        return python("-m", "pytest", *arguments)
    # Where PYTHONDONTWRITEBYTECODE is set, as in many containers, every launch would compile it all again.
    python("-m", "compileall", "-qq", "-j0", "-x", NOT_IMPORTED, *IMPORTED)
    cores = os.cpu_count() or 1
    workers = min(cores + 1, MAX_WORKERS)  # one more, to use a core while a test waits
    return python("-m", "pytest", "-q", "-n", str(workers), "--dist", "worksteal")


def lint(arguments: list[str]) -> int:
    codes = [
        python("-m", "ruff", "check", "."),
        python("-m", "ruff", "format", "--check", "."),
        python("-c", "from importlinter.cli import lint_imports_command as lint; lint()"),
        python("-m", "mypy"),
    ]
    for each in chapters():  # one at a time, since each has its own `minicoder`
        scripts = [path.name for path in each.folder.glob("*.py") if path.name != "notebook.py"]
        options = ["--strict", "--config-file=", f"--cache-dir={ROOT / '.mypy_cache'}"]
        codes.append(python("-m", "mypy", *options, *scripts, cwd=each.folder, path=each.folder))
    return int(any(codes))
