"""`run.py exercise`, `check`, `hint`, `solution` and `progress`."""

import argparse
import os
import random
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course.bootstrap import ensure
from course.chapters import Chapter, chapter, chapters
from course.exercises.judge import Verdict, judge
from course.exercises.sheet import EXTENSION, Sheet, read_sheet
from course.exercises.source import BLANK, WIDTH, wrapped
from course.exercises.task import Extension, Repair, Scene
from course.exercises.work import COPIES, copy_of, earlier_folder_of, folder_of, lay_out, note, read_record

Command = Callable[[list[str]], int]
STATES = {True: "passed", False: "failing"}


def parser_for(run: Command) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"run.py {run.__name__}", description=run.__doc__)
    parser.add_argument("chapter", help="its number")
    parser.add_argument("--stretch", action="store_true", help="the second task: diagnose a broken agent")
    return parser


def chosen(options: argparse.Namespace) -> Sheet:
    return read_sheet(chapter(options.chapter), "stretch" if options.stretch else "exercise")


def place(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def exercise(arguments: list[str]) -> int:
    """Make a working copy of a chapter, and show its task. Your work is never overwritten."""
    parser = parser_for(exercise)
    parser.add_argument("--demo", action="store_true", help="run your copy on the mock model")
    options = parser.parse_args(arguments)
    sheet = chosen(options)
    task, folder = sheet.task, copy_of(sheet)
    fresh = not (folder / "main.py").exists()
    written = lay_out(sheet.start(), folder)
    if options.demo and isinstance(task, Repair):
        return record_run(sheet, task.scene, folder, folder / "latest.html")
    if options.demo:
        return play_demo(sheet.chapter, folder)
    if isinstance(task, Repair) and not (folder / "trace.html").exists():
        record_fault(sheet, task.scene, folder / "trace.html")
    print(f"{sheet.chapter.number}. {task.title}\n\n{sheet.text()}\n")
    if earlier_edition(sheet.chapter):
        print(wrapped(earlier_edition(sheet.chapter)), end="\n\n")
    if not fresh:
        print(f"Your working copy is as you left it.{''.join(f' Put back {name}.' for name in written)}")
    if isinstance(task, Extension):
        print(f"Edit    {place(folder / EXTENSION)}: {task.function}")
    else:
        print(f"Open    {place(folder / 'trace.html')}\nMend    {place(folder)}")
    print(f"Check   {sheet.command('check')}\nStuck?  {sheet.command('hint')}")
    return 0


def earlier_edition(chapter: Chapter) -> str:
    """What to tell a learner who has work from before the chapters were rewritten, or nothing."""
    folder = earlier_folder_of(chapter)
    if not (folder / "main.py").exists():
        return ""
    return (
        f"{place(folder)} is from the earlier edition of the book, whose tasks were different, so it is "
        "not checked. It is left as it is, and still runs."
    )


def record_fault(sheet: Sheet, scene: Scene, trace: Path) -> None:
    """On a copy of its own, since the learner's may have been mended by now."""
    with tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True) as scratch:
        lay_out(sheet.start(), Path(scratch))
        record_run(sheet, scene, Path(scratch), trace)
    print()


def record_run(sheet: Sheet, scene: Scene, folder: Path, trace: Path) -> int:
    ensure(sheet.chapter.needs)
    from course.exercises.recording import record

    print("Recording the agent on the mock model, in a copy of the sample project.")
    return record(scene, folder / "main.py", place(trace))


def play_demo(chapter: Chapter, folder: Path) -> int:
    ensure(chapter.needs)
    from course.demo import demo_for, show_claims
    from course.stage import perform

    print(f"Running {place(folder / 'main.py')} on the mock model, in a copy of the sample project.")
    demo = demo_for(chapter.folder)
    with tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True) as scratch:
        return show_claims(demo.judge(perform(folder / "main.py", demo, Path(scratch))))


def check(arguments: list[str]) -> int:
    """Judge what your code does, on fixtures drawn from a seed."""
    parser = parser_for(check)
    parser.add_argument("--seed", type=int, default=random.randrange(100_000), help="repeat an earlier check")
    options = parser.parse_args(arguments)
    sheet = chosen(options)
    folder, start = copy_of(sheet), sheet.command("exercise")
    earlier = earlier_edition(sheet.chapter)
    if not (folder / "main.py").exists():
        raise ValueError(f"{earlier} There is no {place(folder)} yet. Start with `{start}`.".strip())
    ensure(sheet.chapter.needs)
    if earlier:
        print(wrapped(earlier), end="\n\n")
    print(f"Checking {place(folder)}, with seed {options.seed}.\n")
    verdict = judge(sheet, folder, options.seed)
    show_verdict(sheet, verdict)
    if verdict.complaint:
        if (folder / EXTENSION).exists() and BLANK.encode() in (folder / EXTENSION).read_bytes():
            print(f"\n{EXTENSION} still has a line to replace: {BLANK}")
        print(f"\nAgain   {sheet.command('check')} --seed {options.seed}\nStuck?  {sheet.command('hint')}")
    else:
        print(f"\nPassed.\nWatch it run   {start} --demo\nCompare        {sheet.command('solution')}")
        if sheet.kind == "exercise":
            print(f"Go further     {start} --stretch")
    note(sheet, passed=not verdict.complaint)
    return int(bool(verdict.complaint))


def show_verdict(sheet: Sheet, verdict: Verdict) -> None:
    for number, rule in enumerate(sheet.rules[: verdict.held + 1]):
        mark = "ok    " if number < verdict.held else "FAIL  "
        print(textwrap.fill(rule, WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark)))
    if not verdict.complaint:
        return
    printed = f"\n\nYour code printed:\n{verdict.printed.rstrip()}" if verdict.printed.strip() else ""
    words = "".join(char for char in verdict.complaint + printed if char.isprintable() or char == "\n")
    if verdict.held >= 0:  # there are rules above it
        print()
    print(textwrap.indent(words, "      "))
    print(f"\n{max(verdict.held, 0)} of {len(sheet.rules)} rules hold so far.")


def hint(arguments: list[str]) -> int:
    """Show one more hint each time, up to three."""
    sheet = chosen(parser_for(hint).parse_args(arguments))
    hints = sheet.task.hints[: read_record(folder_of(sheet.chapter))[sheet.kind]["hints"] + 1]
    for number, words in enumerate(hints, 1):
        print(wrapped(f"Hint {number} of {len(sheet.task.hints)}. {words}"), end="\n\n")
    last = hints == sheet.task.hints
    print(f"The answer: {sheet.command('solution')}" if last else "Run this again for another.")
    note(sheet, hints=len(hints))
    return 0


def solution(arguments: list[str]) -> int:
    """Show the book's answer as a diff. Your copy is left as it is."""
    sheet = chosen(parser_for(solution).parse_args(arguments))
    if isinstance(sheet.task, Repair):
        print(wrapped(sheet.task.cause), end="\n\n")
    print("\n".join(sheet.diff()))
    note(sheet, solution_seen=True)
    return 0


def progress(arguments: list[str]) -> int:
    """Show how the latest check of each task went."""
    argparse.ArgumentParser("run.py progress", description=progress.__doc__).parse_args(arguments)
    print(f"    {'Chapter':<31}{'Exercise':<27} Stretch")
    for each in chapters():
        folder = folder_of(each)
        show_row(each, folder, [folder / name for name in COPIES.values()])
    earlier = [each for each in chapters() if earlier_folder_of(each).is_dir()]
    if earlier:
        print("\nIn the earlier edition, whose tasks were different:")
    for each in earlier:
        folder = earlier_folder_of(each)
        show_row(each, folder, [folder])
    return 0


def show_row(chapter: Chapter, folder: Path, copies: list[Path]) -> None:
    record = read_record(folder)
    unchecked = {"exercise": "-", "stretch": "-"}
    for kind, copy in zip(("exercise", "stretch"), copies, strict=False):
        if (copy / "main.py").exists():
            unchecked[kind] = "started"
    first, second = [state(record[kind], word) for kind, word in unchecked.items()]
    print(f"{chapter.number:>2}  {chapter.title:<31}{first:<27} {second}")


def state(facts: dict[str, Any], unchecked: str) -> str:
    word = unchecked if facts["passed"] is None else STATES[bool(facts["passed"])]
    if facts["solution_seen"]:
        return f"{word} (saw the solution)"
    return f"{word} (hints: {facts['hints']})" if facts["hints"] else word
