"""Run a command for the book, and judge whether an old recording of it still holds.

A recording keeps its real timings, ids and token counts. They differ from run to run, so they are masked
when two recordings are compared, and a page changes only when something else has.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from math import isclose
from pathlib import Path

from course.chapters import PACKAGE, ROOT
from course.demo import Demo
from course.stage import environment, prepare
from course.viewer.page import run_in
from mock_model.backend import Json
from mock_model.mock import Mock
from mock_model.server import serve

TIME_LIMIT = 170
TEMP = "/tmp" if os.name == "posix" else tempfile.gettempdir()  # the path is in the prompt, and counts
TOKEN_SHARE, TOKEN_SLACK = 0.1, 60  # a path or a traceback of another length moves a count this far at most
TOKENS = re.compile(r"\d[\d,]*(?= (?:tokens|kB|from ))")
SCRATCH = re.compile(r"(?:/private)?/tmp/minicoder-\w*")
FRAMES = re.compile(r"(?m)(?<=^Traceback \(most recent call last\):\n)(?:  .*\n)+")  # vary by Python
VARYING = re.compile(
    r"\|[ =#]{20,}\|"  # a bar of the timeline
    r"|(?:\b0 +)?\d[\d.]* ?m?s\b|\d+ more lines?|\$\d+\.\d+|\d{4}-\d\d-\d\d[T\d:.-]*|(?<=127\.0\.0\.1:)\d+"
    r"|#\w{4}\b|\btoolu_\w+|\b[0-9a-f]{8,}\b|(?<=System: )\w+"
    r"|^(?:Request|reply) \d+ *"  # sub-agents race each other to the server
)


@dataclass(frozen=True)
class Ran:
    code: int
    text: str
    trace: Json | None


def argv(command: str, root: Path = ROOT) -> list[str]:
    match shlex.split(command, comments=True):
        case ["python", "run.py", *rest]:
            return [sys.executable, str(root / "run.py"), *rest]
        case ["python", *rest]:
            return [sys.executable, *rest]
        case ["minicoder", *rest]:
            return [sys.executable, "-m", "minicoder", *rest]
    raise ValueError(f"A command starts with `python` or `minicoder`, and this is {command!r}.")


def is_demo(command: str) -> bool:
    return bool(re.match(r"python run\.py (\d+|full)\b(?!.* --(diff|help)\b)", command))


@cache
def execute(command: str) -> Ran:
    """In a copy of the sample project, with no key. A demo always leaves a trace, in case one is wanted."""
    if "--live" in command.split() or re.match(r"minicoder(?!.* --(mock|help|version)\b)", command):
        raise ValueError("The book is made offline: a block cannot use --live, and `minicoder` needs --mock.")
    with tempfile.TemporaryDirectory(prefix="minicoder-", dir=TEMP) as scratch:
        project, home = prepare(Path(scratch), Demo((), lambda _: {}))
        words, file = argv(command), home / "trace.html"
        if is_demo(command):
            words[3:3] = ["--trace", str(file)]
        env = environment(home, "", "") | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(PACKAGE.parent)])}
        code, printed = launch(words, project, env)
        trace = run_in(anonymous(file.read_text("utf-8"))) if file.exists() else None
    return Ran(code, printed, trace)


@cache
def execute_typed(command: str, files: tuple[tuple[str, str], ...]) -> Ran:
    """In a folder that holds these files and nothing else, with a mock model to talk to."""
    with tempfile.TemporaryDirectory(prefix="minicoder-", dir=TEMP) as scratch, serve(Mock()) as server:
        folder, home = Path(scratch, "mine"), Path(scratch, "home")
        folder.mkdir()
        home.mkdir()
        write_files(folder, dict(files))
        code, printed = launch(argv(command), folder, environment(home, server.url, "any"))
    return Ran(code, printed, None)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source, "utf-8", newline="\n")


def launch(words: list[str], folder: Path, env: dict[str, str]) -> tuple[int, str]:
    env = env | {"TMPDIR": TEMP, "COLUMNS": "100", "NO_COLOR": "1"}
    env |= {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        words,
        cwd=folder,
        env=env,
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=TIME_LIMIT,
    )
    return done.returncode, anonymous(FRAMES.sub("  ...\n", done.stdout))


def anonymous(text: str) -> str:
    text = text.replace(sys.executable, "python").replace(f"{ROOT}{os.sep}", "")
    return SCRATCH.sub("/tmp/demo", text)


def without_trace(command: str) -> str:
    return re.sub(r" --trace( \S+\.html)?(?!\S)", "", command)


def run(command: str, fails: bool = False) -> Ran:
    ran = execute(without_trace(command))
    if bool(ran.code) != (fails or "--before" in command.split()):
        raise ValueError(f"`{command}` ended with code {ran.code}:\n{ran.text}")
    unasked = r"\nWrote .*\n" if "--trace" in command.split() else r"(?s)\nRequest 1\b.*\nWrote [^\n]*\n"
    return Ran(ran.code, re.sub(unasked, "", ran.text), ran.trace)


def run_typed(command: str, files: Mapping[str, str], *, fails: bool) -> str:
    if not command.startswith("python ") or command.startswith("python run.py"):
        raise ValueError(f"A checkpoint runs `python` in the reader's own folder, and this is {command!r}.")
    ran = execute_typed(command, tuple(sorted(files.items())))
    if bool(ran.code) != fails:
        raise ValueError(f"`{command}` ended with code {ran.code}:\n{ran.text}")
    return ran.text


def masked(lines: Iterable[str]) -> list[tuple[str, list[int]]]:
    """Sorted, and without the lines that say whose result comes next: parallel calls end in any order."""
    lines = [line.replace(" (again: tool_results)", "") for line in lines if not line.endswith(") gave")]
    plain = [VARYING.sub("~", line).strip() for line in lines]
    return sorted(
        (TOKENS.sub("~", line), [int(count.replace(",", "")) for count in TOKENS.findall(line)])
        for line in plain
    )


def alike(old: Iterable[str], new: Iterable[str]) -> bool:
    before, after = masked(old), masked(new)
    return [line for line, _ in before] == [line for line, _ in after] and all(
        isclose(a, b, rel_tol=TOKEN_SHARE, abs_tol=TOKEN_SLACK)
        for (_, counts), (_, others) in zip(before, after, strict=True)
        for a, b in zip(counts, others, strict=True)
    )


def outline(trace: Json) -> list[str]:
    """What a trace says that holds on any machine. That leaves out tool results, which quote tracebacks."""
    pool, lines = trace["pool"], []
    for each in trace["requests"]:
        length = sum(end - start for start, end in each["request"].get("messages", ()))
        tokens = sum(n for key, n in each["usage"].items() if key.endswith("input_tokens") and n)
        said = [b.get("text") or [b.get("name"), b.get("input")] for b in pool[each["reply"]]["content"]]
        lines.append(f"{each['lane']}, {length} messages, {tokens} tokens, {each['stop']}: {said}")
    setup = [value for value in pool if not (isinstance(value, dict) and "role" in value)]
    notes = [f"{note['kind']} {note.get('title') or note.get('reason')}" for note in trace["notes"]]
    return [*lines, *map(json.dumps, setup), *notes]
