"""`run.py N`: a chapter's demo, your own prompt on it, or a look at what it changed."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from course import mine
from course.chapters import chapter, chapters
from course.diff import show_diff
from course.program import program

PROTOCOLS = ("messages", "responses", "chat", "bedrock", "vertex")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("run.py", epilog="Whatever follows `--` goes to the agent itself.")
    add = parser.add_argument
    add("chapter", help="a number, or `full` for the finished agent")
    add("prompt", nargs="?", help="your own task, instead of the demo's")
    add("--chat", action="store_true", help="talk to it; an empty line ends the chat")
    add("--diff", action="store_true", help="show what the chapter adds, and run nothing")
    add("--mine", nargs="?", const="", metavar="FOLDER", help="run or --diff your own code (in work/mine)")
    add("--before", action="store_true", help="give the task to the previous chapter")
    add("--trace", nargs="?", const="", metavar="FILE", help="show each request and a timeline")
    add("--demo", metavar="N", help="use another chapter's demo")
    add("--twin", action="store_true", help="chapter 1 on the openai SDK")
    add("--dir", type=Path, help="keep the project here, so that you can change it and come back")
    add("--pace", type=float, help="the mock's tokens a second; 0 for no delay")
    add("--live", action="store_true", help="use a real model")
    add("--model", help="with --live")
    add("--base-url", help="with --live: any compatible server")
    add("--protocol", choices=PROTOCOLS, help="with --live, if the guess is wrong")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:split])
    options.extra = arguments[split + 1 :]
    if not options.live and (options.model or options.base_url or options.protocol):
        parser.error("--model, --base-url and --protocol need --live")
    if options.twin and (options.chapter != "1" or options.before):
        parser.error("only chapter 1 has a twin")
    if options.mine is not None and (options.chapter == "full" or options.before or options.twin):
        parser.error("--mine takes a chapter's number, and neither --before nor --twin")
    if options.chat and options.prompt:
        parser.error("give a prompt or --chat, not both")
    if options.trace and not options.trace.endswith(".html"):
        parser.error("--trace takes a file name that ends in .html; put a prompt before it")
    return options


def pick_script(options: argparse.Namespace) -> Path:
    from course.stage import FULL

    if options.chapter == "full":
        return chapters()[-1].main if options.before else FULL
    this = chapter(options.chapter)
    if options.mine is not None:
        return mine.runnable(mine.folder_of(options.mine), this)
    if options.before and this.number == 1:
        return this.folder / "chatbot.py"
    if options.before:
        return chapter(this.number - 1).main
    return this.folder / "openai_twin.py" if options.twin else this.main


def needs(options: argparse.Namespace) -> tuple[str, ...]:
    if options.chapter == "full" or options.live:
        return ("*",)
    needed = chapter(options.chapter).needs
    return (*needed, "openai") if options.twin else needed


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    if options.diff and options.mine is not None:
        return mine.show_differences(mine.folder_of(options.mine), chapter(options.chapter))
    if options.diff:
        return show_diff(options.chapter)
    from course.bootstrap import ensure

    ensure(needs(options))
    return play(options)


def play(options: argparse.Namespace) -> int:
    from course.demo import Run, demo_for, show_claims
    from course.live import go_live
    from course.stage import perform
    from course.trace import check_writable, show_trace

    script, own = pick_script(options), options.chat or options.prompt
    demo = demo_for(chapter(options.demo or ("3" if options.chapter == "full" else options.chapter)).folder)
    if own:  # the demo's project and settings, but your words
        first = demo.runs[0]
        demo = replace(demo, runs=(Run(options.prompt, first.options, first.answer, keyboard=True),))
    if options.pace is not None:
        demo = replace(demo, pace=options.pace)
    if options.trace:
        check_writable(options.trace)
    live = go_live(options.model, options.base_url, options.protocol) if options.live else None
    name = "the full agent" if script.name == "__main__.py" else f"steps/{script.parent.name}/{script.name}"
    if options.mine is not None:
        name = str(script)
    print(f"Running {name} on {live.model if live else 'the mock model'}, in a copy of the sample project.")
    if options.chat and script.name != "__main__.py":
        print("An empty line ends the chat.")
    with tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True) as scratch:
        outcome = perform(script, demo, options.dir or Path(scratch), live, options.extra)
        if options.trace is not None:
            show_trace(outcome, options.trace)
        if own:
            return outcome.codes[-1]
        failed = show_claims(demo.judge(outcome))
    if options.mine is not None and failed:
        print("\nAdd --diff to that command to see where your files differ from the book's.")
    if options.before and failed:
        print(f"\nThat is the gap. `{program()} {options.chapter}` closes it.")
    return failed
