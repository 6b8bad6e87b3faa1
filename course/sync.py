"""Copy the taught files into the chapters, but never over a copy that someone has edited.

An edit is told from a stale copy by the hash that the copy had when it was last written.
"""

import argparse
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from course.chapters import STEPS, chapters

LEDGER = "synced.json"


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12] if path.is_file() else ""


def copies() -> dict[str, Path]:
    """Each copy's path under steps/, and its original."""
    return {
        f"{each.folder.name}/minicoder/{name}": original
        for each in chapters()
        for name, original in each.library.items()
        if original != each.folder / "minicoder" / name
    }


def sync(steps: Path, wanted: Mapping[str, Path], write: bool) -> list[str]:
    """The problems that remain."""
    ledger = steps / LEDGER
    last: dict[str, str] = json.loads(ledger.read_text()) if ledger.exists() else {}
    now, problems = {}, []
    for name in sorted({*wanted, *last}):
        copy = steps / name
        target = digest(wanted[name]) if name in wanted else ""
        if name in wanted and not target:
            raise ValueError(f"The manifest names {wanted[name]}, which does not exist.")
        if digest(copy) not in (target, last.get(name), ""):
            if name in wanted:  # otherwise it has become a draft, and is its author's now
                problems.append(
                    f"{name} has been edited, so it was left alone. Delete it to get the original."
                )
                now[name] = last.get(name, "")
            continue
        if digest(copy) != target and not write:
            problems.append(f"{name} is out of date. Run `python run.py sync`.")
        elif digest(copy) != target and name in wanted:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(wanted[name].read_bytes())
        elif digest(copy) != target:
            copy.unlink()
        if target:
            now[name] = target
    if write:
        ledger.write_text(json.dumps(now, indent=0) + "\n", newline="\n")
    return problems


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run.py sync", description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; only report")
    problems = sync(STEPS, copies(), write=not parser.parse_args(arguments).check)
    print("\n".join(problems) or "Every chapter agrees with python/minicoder/.")
    return int(bool(problems))
