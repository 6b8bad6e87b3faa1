"""Check that this machine can run the course. It installs nothing, and asks nothing of the network."""

# Standard library only: this has to work when nothing else does.

import argparse
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from course.bootstrap import VENV, VENV_PYTHON, WHEELS, is_met, name_of, requirements
from course.chapters import IN_CHECKOUT, ROOT
from course.program import program

KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "MINICODER_API_KEY")
PATIENCE_SECONDS = 30
INSTALL = f"`python run.py full` installs into .venv, from {'wheels/' if WHEELS.is_dir() else 'PyPI'}."
ANOTHER_PYTHON = "Use a Python from https://www.python.org/downloads/."

Finding = tuple[bool, str]  # is it well, and what was seen?


class Check(NamedTuple):
    name: str
    look: Callable[[], Finding]
    remedy: str
    vital: bool = True  # do the chapters fail without it?


def output(*argv: str | Path) -> str:
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, timeout=PATIENCE_SECONDS, check=True)
    return done.stdout.decode(errors="replace").strip()


def missing() -> list[str]:
    return [name_of(each) for each in requirements(["*"]) if not is_met(each)] if IN_CHECKOUT else []


def version() -> Finding:
    return sys.version_info >= (3, 11), f"{sys.version.split()[0]} at {sys.executable}"


def venv() -> Finding:
    if VENV.exists():
        return True, ".venv has " + output(VENV_PYTHON, "-m", "pip", "--version").partition(" from ")[0]
    absent = [name for name in ("venv", "ensurepip") if not find_spec(name)]
    if absent:
        return not missing(), f"no {' or '.join(absent)} module"
    return True, "both are there"


def packages() -> Finding:
    names = missing()
    if names and VENV_PYTHON.exists():  # run.py would switch to it
        names = output(VENV_PYTHON, "-c", "from course.doctor import missing; print(*missing())").split()
    return not names, f"{len(names)} to install, such as {names[0]}" if names else "all installed"


def version_of(name: str, *first: Path) -> Finding:
    found = shutil.which(name, path=os.pathsep.join([*map(str, first), os.environ.get("PATH", "")]))
    return (True, output(found, "--version").partition("\n")[0]) if found else (False, "not found")


def shell() -> Finding:
    if sys.platform != "win32":
        return version_of("bash")
    folders = [folder / "bin" for folder in Path(shutil.which("git") or "git").parents]
    found = shutil.which("bash", path=os.pathsep.join(map(str, folders)))  # the one on PATH may be WSL's
    return bool(found), found or "no Git Bash"


def fts5() -> Finding:
    import sqlite3  # a Python can be built without it

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE notes USING fts5(body)")
    return True, f"SQLite {sqlite3.sqlite_version}"


def loopback() -> Finding:
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname(), PATIENCE_SECONDS).close()
    return True, "a server on 127.0.0.1 can be reached"


def proxy() -> Finding:
    """Names only, since a proxy's address may hold a password."""
    names = [n for n, value in os.environ.items() if value and re.fullmatch(r"(?i)(https?|all)_proxy", n)]
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    return not names or "127.0.0.1" in exempt or exempt == "*", f"{', '.join(names) or 'none'} set"


def writing() -> Finding:
    for folder in (ROOT if IN_CHECKOUT else Path.cwd(), tempfile.gettempdir()):
        tempfile.TemporaryFile(dir=folder).close()
    return True, "this folder and the temporary one"


def encoding() -> Finding:
    return sys.stdout.encoding.lower().startswith("utf"), sys.stdout.encoding


def key() -> Finding:
    found = [f"{name} in the environment" for name in KEYS if os.environ.get(name, "").strip()]
    for path in filter(Path.is_file, dict.fromkeys([Path.cwd() / ".env", ROOT / ".env"])):
        text = path.read_text("utf-8-sig", "replace")
        found += [f"{n} in {path}" for n in KEYS if re.search(rf"(?m)^\s*(export )?{n} *= *['\"]?\w", text)]
    return bool(found), ", ".join(found) or "none is set"


CHECKS = (
    Check("Python", version, f"It must be 3.11 or newer. {ANOTHER_PYTHON}"),
    Check(
        "venv and pip", venv, "Delete .venv if it exists. On Debian or Ubuntu: sudo apt install python3-venv"
    ),
    Check("packages", packages, INSTALL, vital=False),
    Check(
        "ripgrep",
        lambda: version_of("rg", Path(sys.executable).parent, VENV_PYTHON.parent),
        INSTALL,
        vital=False,
    ),
    Check(
        "shell", shell, "Install bash; on Windows it comes with https://git-scm.com/downloads.", vital=False
    ),
    Check("git", lambda: version_of("git"), "Install it from https://git-scm.com/downloads.", vital=False),
    Check("SQLite FTS5", fts5, f"Chapters 8 to 11 and the full agent need it. {ANOTHER_PYTHON}"),
    Check("loopback", loopback, "Let Python listen on 127.0.0.1 in your firewall or VPN."),
    Check("proxy", proxy, "Add 127.0.0.1, and a classroom's address, to NO_PROXY.", vital=False),
    Check("write access", writing, "Move this folder to one that you own, and check TMPDIR or TEMP."),
    Check("terminal", encoding, "Set PYTHONUTF8=1, or some symbols will show as `?`.", vital=False),
    Check(
        "API key",
        key,
        "Only --live needs one. Set ANTHROPIC_API_KEY, or use your classroom slip.",
        vital=False,
    ),
)


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser("run.py doctor", description=__doc__).parse_args(arguments)
    failed = False
    for check in CHECKS:
        try:
            well, seen = check.look()
        except Exception as error:  # whatever went wrong is the finding
            well, seen = False, str(error)
        if well:
            mark = "ok"
        elif check.vital:
            mark = "FAIL"
            failed = True
        else:
            mark = "note"
        print(f"{mark:<6}{check.name:<14}{seen}")
        if not well:
            print(f"{'':<20}{check.remedy}")
    print("\nFix what failed, and run this again." if failed else f"\nReady. Start with `{program()} 1`.")
    return int(failed)
