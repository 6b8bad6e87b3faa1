"""Get from a bare Python to one that has what a command needs. Standard library only."""

import importlib
import operator
import os
import re
import signal
import site
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from course.chapters import IN_CHECKOUT, ROOT

VENV = ROOT / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
WHEELS = ROOT / "wheels"  # present in a workshop bundle
COMPARISONS = {">=": operator.ge, "==": operator.eq, "<": operator.lt}


def requirements(needs: Sequence[str]) -> list[str]:
    """Each need is a package, an extra in brackets such as "[test]", or "*" for all of the full agent's."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    found = [each for each in project["dependencies"] if "*" in needs or name_of(each) in needs]
    for extra, packages in project["optional-dependencies"].items():
        if f"[{extra}]" in needs:
            found += packages
    return found


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def is_met(requirement: str) -> bool:
    if ";" in requirement:  # for one platform, which is pip's to judge; another package brings it in
        return True
    try:
        have = numbers(metadata.version(name_of(requirement)))
    except metadata.PackageNotFoundError:
        return False
    bounds = re.findall(r"(>=|==|<)([\d.]+)", requirement)
    return all(COMPARISONS[sign](have, numbers(bound)) for sign, bound in bounds)


def ensure(needs: Sequence[str]) -> None:
    """Return once the needs are met, perhaps by starting again in .venv. No other Python is touched."""
    if not needs or not IN_CHECKOUT or all(map(is_met, requirements(needs))):
        return
    if Path(sys.prefix).resolve() == VENV.resolve():
        install(requirements(needs))
    else:
        make_venv()
        restart()


def make_venv() -> None:
    if VENV_PYTHON.exists() and (VENV / "pyvenv.cfg").exists():
        return
    print(f"Making {VENV} (first run only).", file=sys.stderr)
    if subprocess.run([sys.executable, "-m", "venv", VENV], stdout=sys.stderr).returncode:
        raise ValueError(
            f"Could not make {VENV}. If that folder exists, delete it and try again. "
            "On Debian or Ubuntu, first run `sudo apt install python3-venv`."
        )


def restart() -> None:
    argv = [str(VENV_PYTHON), str(ROOT / "run.py"), *sys.argv[1:]]
    try:
        if sys.platform == "win32":  # exec there would hand the prompt back while the child still runs
            signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl+C too, and may go on after it
            sys.exit(subprocess.run(argv).returncode)
        os.execv(VENV_PYTHON, argv)
    except OSError as error:
        raise ValueError(f"{VENV} is broken ({error}). Delete that folder and try again.") from error


def install(packages: list[str]) -> None:
    if (
        not is_met("pip")
        and subprocess.run([sys.executable, "-m", "ensurepip"], stdout=sys.stderr).returncode
    ):
        raise ValueError(f"{VENV} is half made: it has no pip. Delete that folder and try again.")
    missing = [name_of(each) for each in packages if not is_met(each)]
    print(f"Installing {', '.join(missing)} into {VENV}.", file=sys.stderr)
    source = ["--no-index", "--find-links", str(WHEELS)] if WHEELS.is_dir() else ["--retries", "2"]
    # An older wheel is better than a newer release that needs a compiler.
    options = ["--disable-pip-version-check", "--prefer-binary", *source]
    pip = [sys.executable, "-m", "pip", "install", *options, *packages]
    with subprocess.Popen(pip, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stdout or ():
            if line.startswith(("Collecting", "Processing", "Installing")):
                print(" ", " ".join(line.split()[:2]), file=sys.stderr)
    if process.returncode:
        raise ValueError(
            "The install failed; pip's reason is above. Check the network (behind a proxy, set HTTPS_PROXY) "
            f"and run this again. If it still fails, delete {VENV} first."
        )
    site.addsitedir(sysconfig.get_path("purelib"))  # reads the new .pth files, which pywin32 needs
    importlib.invalidate_caches()
