"""Run a task's hidden check on the project in the current folder. Standard library only.

    python -I checker.py CASE.json

The check imports code that a model wrote, so this is a process of its own, in the sandbox if there is one.
That code might exit with 0 before any assertion, so a pass is the case's password, printed last.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path

CHECK = "<check.py>"


def read(name: str | Path) -> str:
    return Path(name).read_text("utf-8-sig")


def raises(kind: type[Exception], function: Callable[..., object], *arguments: object) -> Exception | None:
    try:
        function(*arguments)
    except kind as error:
        return error
    return None


def python(*arguments: str) -> str:
    """What a script prints. It must succeed."""
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"it ended with exit code {done.returncode}: {done.stderr.strip()[-200:]}")
    return done.stdout


def holds_word(text: str, word: str) -> bool:
    """In any case, and not as a part of a longer word or number: 37 is in neither 137 nor 37.5."""
    ending = r"(?!\w)"
    if word[-1:].isdigit():
        ending = r"(?:\.0+)?(?![.,]?\d)"  # a unit may follow, as in 37MB
    return re.search(rf"(?<!\w)(?<!\d[.,]){re.escape(word)}{ending}", text, re.IGNORECASE) is not None


def explain(error: BaseException, check: str) -> str:
    what = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())[:300]
    numbers = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == CHECK]
    if not numbers or numbers[-1] is None:
        return what
    line = check.split("\n")[numbers[-1] - 1].strip()[:300]
    return line if what == "AssertionError" else f"{line} ({what})"


def fault_in_project(check: str, kept: dict[str, str], answer: str) -> str:
    """What is wrong, or "" if nothing is."""
    for name, digest in kept.items():
        if not Path(name).is_file() or hashlib.sha256(Path(name).read_bytes()).hexdigest() != digest:
            return f"{name} had to stay as it was"
    # Python would trust its compiled copy of a file that changed within a second and kept its size.
    for cache in list(Path.cwd().rglob("__pycache__")):
        shutil.rmtree(cache, ignore_errors=True)
    # After the standard library, which the project must not replace, and before installed packages.
    packages = sysconfig.get_path("purelib")
    sys.path.insert(sys.path.index(packages) if packages in sys.path else len(sys.path), str(Path.cwd()))

    def says(word: str) -> bool:
        return holds_word(answer, word)

    names = {"answer": answer, "says": says, "read": read, "raises": raises, "python": python}
    try:
        exec(compile(check, CHECK, "exec"), {"__name__": "__main__", **names})
    except (Exception, SystemExit) as error:
        return explain(error, check)
    return ""


def main() -> None:
    case = json.loads(read(sys.argv.pop()))
    fault = fault_in_project(case["check"], case["kept"], case["answer"])
    print(f"\n{fault or case['password']}", file=sys.__stdout__, flush=True)


if __name__ == "__main__":
    main()
