"""Have a working copy checked in a process of its own, which has no keys and an empty home folder."""

import json
import os
import site
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from course.chapters import ROOT
from course.exercises.sheet import Sheet

RULE_SECONDS = 10
CHECK_SECONDS = 90  # for the loop that the child's own watch cannot break into
INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "LANG", "LC_ALL", "LD_LIBRARY_PATH")


@dataclass(frozen=True)
class Verdict:
    held: int  # how many rules held before one did not; -1 if the code could not be loaded
    complaint: str = ""  # nothing if all of them held
    printed: str = ""  # the end of what the learner's code printed during the broken rule


def environment(home: Path) -> dict[str, str]:
    env = {name: os.environ[name] for name in INHERITED if name in os.environ}
    for name in ("HOME", "USERPROFILE", "MINICODER_HOME", "TMPDIR", "TEMP"):
        env[name] = str(home)
    return env | {"PYTHONPATH": str(ROOT), "PYTHONUSERBASE": site.getuserbase(), "PYTHONUTF8": "1"}


def judge(sheet: Sheet, folder: Path, seed: int, seconds: float = RULE_SECONDS) -> Verdict:
    with tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True) as scratch:
        home, report = Path(scratch, "home").resolve(), Path(scratch, "verdict.json")
        home.mkdir()
        job = [sheet.chapter.folder, folder.resolve(), sheet.kind, seed, seconds, report]
        argv = [sys.executable, "-P", "-m", "course.exercises.trial", *map(str, job)]
        env, nowhere = environment(home), subprocess.DEVNULL
        try:
            child = subprocess.run(
                argv,
                cwd=scratch,
                env=env,
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                timeout=CHECK_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Verdict(-1, f"Your code was still running after {CHECK_SECONDS} s. Is a loop endless?")
        if not report.exists():
            return Verdict(-1, f"Python ended, with exit code {child.returncode}, before the check was over.")
        return Verdict(**json.loads(report.read_bytes()))
