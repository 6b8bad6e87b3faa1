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
from course.exercises.sheet import Sheet, read_sheet
from course.exercises.source import BLANK, WIDTH, wrapped
from course.exercises.work import folder_of, lay_out, note, read_record

Command = Callable[[list[str]], int]
STATES = {True: "passed", False: "failing"}


def parser_for(run: Command) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"run.py {run.__name__}", description=run.__doc__)
    parser.add_argument("chapter", help="its number")
    parser.add_argument("--stretch", action="store_true", help="the stretch task instead of the exercise")
    return parser


def chosen(options: argparse.Namespace) -> Sheet:
    return read_sheet(chapter(options.chapter), "stretch" if options.stretch else "exercise")


def place(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def exercise(arguments: list[str]) -> int:
    """Make a working copy of a chapter, and show its task. Your work is never overwritten."""
    parser = parser_for(exercise)
    parser.add_argument("--demo", action="store_true", help="run the chapter's demo on your copy")
    options = parser.parse_args(arguments)
    sheet = chosen(options)
    folder = folder_of(sheet.chapter)
    fresh = not (folder / "main.py").exists()
    written = lay_out(sheet.chapter, folder)
    if options.demo:
        return play_demo(sheet.chapter, folder)
    print(f"{sheet.chapter.number}. {sheet.task.title}\n\n{sheet.text()}\n")
    if not fresh:
        print(f"Your working copy is as you left it.{''.join(f' Put back {name}.' for name in written)}")
    print(f"Edit    {place(folder / sheet.task.file)}: {', '.join(sheet.task.symbols)}")
    print(f"Check   {sheet.command('check')}\nStuck?  {sheet.command('hint')}")
    return 0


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
    folder = folder_of(sheet.chapter)
    if not (path := folder / sheet.task.file).exists():
        raise ValueError(f"There is no {place(path)} yet. Start with `{sheet.command('exercise')}`.")
    ensure(sheet.chapter.needs)
    print(f"Checking {place(path)}, with seed {options.seed}.\n")
    verdict = judge(sheet, folder, options.seed)
    show_verdict(sheet, verdict)
    if verdict.complaint:
        if BLANK.encode() in path.read_bytes():
            print(f"\nThe file still has a line to replace: {BLANK}")
        print(f"\nAgain   {sheet.command('check')} --seed {options.seed}\nStuck?  {sheet.command('hint')}")
    elif sheet.kind == "exercise":
        again = sheet.command("exercise")
        print(f"\nPassed.\nWatch it run   {again} --demo\nGo further     {again} --stretch")
    else:
        print(f"\nPassed. Compare it with the book's: {sheet.command('solution')}")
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
    print("\n" * (verdict.held >= 0) + textwrap.indent(words, "      "))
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
    print("\n".join(sheet.diff()))
    note(sheet, solution_seen=True)
    return 0


def progress(arguments: list[str]) -> int:
    """Show how the latest check of each task went."""
    argparse.ArgumentParser("run.py progress", description=progress.__doc__).parse_args(arguments)
    print(f"    {'Chapter':<31}{'Exercise':<27}Stretch")
    for each in chapters():
        folder = folder_of(each)
        record = read_record(folder)
        first = state(record["exercise"], "started" if (folder / "main.py").exists() else "-")
        print(f"{each.number:>2}  {each.title:<31}{first:<27}{state(record['stretch'], '-')}")
    return 0


def state(facts: dict[str, Any], unchecked: str) -> str:
    word = unchecked if facts["passed"] is None else STATES[bool(facts["passed"])]
    if facts["solution_seen"]:
        return f"{word} (saw the solution)"
    return f"{word} (hints: {facts['hints']})" if facts["hints"] else word
