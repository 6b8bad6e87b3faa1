"""`run.py grade N -- COMMAND`: read the command line, grade, and report."""

import argparse
import json
import os
import secrets
import shlex
import shutil
import signal
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from course import mine
from course.bootstrap import ensure
from course.chapters import chapter
from course.program import program

if TYPE_CHECKING:
    from course.grader.grading import Grade


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "run.py grade",
        usage="%(prog)s N [options] [-- COMMAND ...]",
        description="Judge an agent through stages 1 to N. With no command, it is the one in work/mine/.",
    )
    add = parser.add_argument
    add("stage", metavar="N", help="the last stage, from 1 to 11")
    add("--only", action="store_true", help="leave out the stages before N")
    add("--seed", type=int, help="repeat an earlier run's random choices")
    add("--trace", type=Path, metavar="FILE.html", help="save the first failed stage for the trace viewer")
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML there too")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="of silence, before giving up (30)")
    add("--jobs", type=int, default=min(8, (os.cpu_count() or 1) + 1), help="stages to run at once")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:split])
    options.command = arguments[split + 1 :]
    if not (options.timeout > 0 and options.jobs > 0):
        parser.error("--timeout and --jobs take a number above 0")
    if options.trace and options.trace.suffix != ".html":
        parser.error("--trace takes a file name that ends in .html")
    for file in (options.trace, options.junit):
        if file and (file.is_dir() or not file.parent.is_dir()):
            parser.error(f"{file} must name a file in a folder that exists")
    return options


def from_anywhere(command: list[str]) -> list[str]:
    """The agent starts in a scratch folder, so the paths in its command must not depend on this one."""
    program, *arguments = command
    ours_first = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    found = shutil.which(program, path=ours_first)
    if found is None:
        raise ValueError(
            f"{program!r} is not a program that can be run. Give the command as separate words, "
            "as in `-- python agent.py` or `-- ./agent`."
        )
    words = [os.path.abspath(found)]
    for word in arguments:
        is_path = os.path.isfile(word) or (os.path.dirname(word) and os.path.isdir(word))
        words.append(os.path.abspath(word) if is_path else word)
    return words


def my_command(stage: int) -> list[str]:
    with redirect_stdout(sys.stderr):  # its remarks are no part of --json
        script = mine.runnable(mine.folder_of(""), chapter(stage))
    command = [sys.executable, str(script)]
    source = mine.read(script)
    if '"--yes"' in source or "'--yes'" in source:  # chapters 2 to 5, which have no settings yet
        command.append("--yes")
    return command


def write_trace(grades: list["Grade"], file: Path) -> None:
    from course.viewer.page import page
    from course.viewer.record import record

    failed = [grade for grade in grades if not grade.passed]
    shown = failed[0] if failed else grades[-1]
    if not shown.run.exchanges:
        print(f"In stage {shown.stage} the agent sent no request, so there is no trace.", file=sys.stderr)
        return
    file.write_text(page(record(shown.run)), "utf-8", newline="\n")
    address = file.resolve().as_uri()
    at_failures = [verdict.request for verdict in shown.verdicts if verdict.request]
    if at_failures:
        address += f"#request-{at_failures[0]}"
    print(f"\nWrote stage {shown.stage} to {file}. Open it in a browser:\n  {address}", file=sys.stderr)


def closing_words(grades: list["Grade"], command: list[str], seed: int) -> str:
    failed = [grade.stage for grade in grades if not grade.passed]
    if not failed:
        return f"Stage {grades[-1].stage} is passed."
    again = ["grade", str(failed[0]), "--only", "--seed", str(seed), "--trace", "run.html"]
    if command:
        again += ["--", *command]
    return f"Start with stage {failed[0]}. To see its requests one by one:\n  {program()} {shlex.join(again)}"


def stop_as_for_ctrl_c() -> None:
    """However we are told to stop, the agents have to be ended first."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # A background job starts with Ctrl+C ignored. An agent would inherit that, and fail stage 5.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    last = chapter(options.stage)
    ensure(("*",) if options.trace else last.needs)
    from course.grader import report
    from course.grader.exam import Candidate
    from course.grader.grading import grade

    command = from_anywhere(options.command) if options.command else my_command(last.number)
    seed = secrets.randbelow(1_000_000) if options.seed is None else options.seed
    stages = [last.number] if options.only else range(1, last.number + 1)
    stop_as_for_ctrl_c()

    if not options.json:
        print(f"Grading {shlex.join(options.command or command)}, with seed {seed}.\n")
    grades = []
    with closing(grade(Candidate(command, options.timeout), stages, seed, options.jobs)) as results:
        for result in results:
            grades.append(result)
            if not options.json:
                print(*report.lines(result), sep="\n")
    if options.json:
        print(json.dumps(report.as_json(grades, command, seed), indent=2))
    else:
        print(f"\n{closing_words(grades, options.command, seed)}")
    if options.junit:
        options.junit.write_bytes(report.as_junit(grades, seed))
    if options.trace:
        write_trace(grades, options.trace)
    return 0 if all(each.passed for each in grades) else 1
