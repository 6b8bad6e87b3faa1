"""Every documented command of ours parses, and those in shell blocks run unless a mark says why not."""

import argparse
import importlib.util
import os
import re
import runpy
import shlex
import shutil
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

from course import cli
from course.book.runs import argv, without_trace
from course.book.site import commands_in
from course.chapters import ROOT, chapter
from tests.book import reading
from tests.book.reading import PAGES, label

OURS = re.compile(r"(python run\.py|minicoder|python -m (mock_model|minicoder|benchmarks)\S*)( |$)")
VARIABLES = re.compile(r"^(\w+=\S* +)*")
PLACEHOLDER = re.compile(r"\.\.\.|…|[<\[]\w|\bN\b")
RUN_ELSEWHERE = re.compile(r"python run\.py ((test|lint|sync|docs)\b.*|\d+( --before| --twin| --diff)?|full)")
ENDLESS_OR_ONLINE = re.compile(r"--live|--chat|-m (mock_model|benchmarks)(?!.*--help)")


class Parsed(BaseException):
    """Stops a program as soon as it has accepted its arguments."""


def words_of(line):
    """Without variables set before the command, and pipes or redirections after it."""
    words = shlex.split(VARIABLES.sub("", line))
    return words[: next((n for n, word in enumerate(words) if word in ("|", ">", "<", "&", "&&")), None)]


def shell_lines(text):
    """Each typed command of ours, and the mark of its block."""
    for block in reading.shell_blocks(reading.typed(text)):
        for line in block.lines:
            if OURS.match(VARIABLES.sub("", line)):
                yield line, block.mark


def parse(words, monkeypatch):
    def stopping(original):
        def method(*arguments, **named):
            original(*arguments, **named)
            raise Parsed

        return method

    def parses(module):
        return "argparse" in Path(importlib.util.find_spec(module).origin).read_text("utf-8")

    with monkeypatch.context() as patch:
        for name in ("parse_args", "parse_intermixed_args"):
            patch.setattr(argparse.ArgumentParser, name, stopping(getattr(argparse.ArgumentParser, name)))
        try:
            match words:
                case ["python", "run.py", name, *rest] if name == "full" or name.isdecimal():
                    assert name == "full" or chapter(name)
                    import_module("course.play").parse([name, *rest])
                case ["python", "run.py", name, *rest] if name[0] != "-":
                    module, function = cli.COMMANDS[name].function.split(":")
                    if parses(module):
                        getattr(import_module(module), function)(rest)
                case ["minicoder", *rest] | ["python", "-m", "minicoder", *rest]:
                    patch.setattr(sys, "argv", ["minicoder", *rest])
                    import_module("minicoder.cli").main()
                case ["python", "-m", module, *rest] if module == "mock_model" or parses(module):
                    patch.setattr(sys, "argv", [module, *rest])
                    runpy.run_module(module, run_name="__main__")
        except Parsed:
            pass
        except SystemExit as stop:
            assert not stop.code, f"`{shlex.join(words)}` is refused by its parser."


@cache
def run_by_blocks():
    return {shlex.join(shlex.split(command)) for page in PAGES for command in commands_in(page)}


def to_run(text):
    for line, mark in shell_lines(text):
        command = shlex.join(words_of(line))
        plain = without_trace(command)
        if mark in ("needs", "until") or RUN_ELSEWHERE.fullmatch(plain) or plain in run_by_blocks():
            continue
        assert not ENDLESS_OR_ONLINE.search(command), f"`{line}` wants a mark: <!-- needs ... -->."
        yield command, mark == "fails"


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_commands_parse(page, monkeypatch):
    text = page.read_text("utf-8")
    spans = [each.content for each in reading.inline(reading.typed(text), "code_inline")]
    lines = [line for line, _ in shell_lines(text)]
    for line in lines + [span for span in spans if OURS.match(span)]:
        if not PLACEHOLDER.search(line) and len(words_of(line)) > 1:
            parse(words_of(line), monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_commands_run(page, tmp_path, request, quick_starts):
    if not (commands := list(to_run(page.read_text("utf-8")))):
        return
    copy = tmp_path / "checkout"  # in order and in one place, as a reader would
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "docs", "site", "work", "dist", "wheels"))
    url = request.getfixturevalue("mock_model").url
    env = os.environ | {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "any", "OPENAI_BASE_URL": f"{url}/v1"}
    env["PYTHONPATH"] = os.pathsep.join([str(copy), str(copy / "python")])
    env["PYTHONIOENCODING"] = "utf-8"
    for command, fails in commands:
        done = quick_starts.run(
            argv(command, copy), cwd=copy, env=env, input="", capture_output=True, encoding="utf-8"
        )
        assert done.returncode == fails, f"{command}\n{done.stdout}{done.stderr}"
        assert "Traceback" not in done.stderr or fails


def test_the_checks_catch_what_they_are_for(monkeypatch):
    with pytest.raises(AssertionError, match="refused by its parser"):
        parse(words_of("A=b python run.py 1 --trase | less"), monkeypatch)
    with pytest.raises(AssertionError, match="wants a mark"):
        list(to_run("```sh\npython run.py 1 --live\n```"))
    page = (
        "<!-- needs a key -->\n```sh\npython run.py 1 --live\n```\n"
        "<!-- fails -->\n```sh\npython run.py 2 Hi\n```\n"
        "```sh\npython run.py 2 Ho\n```\n```sh\npython run.py 2\n```"
    )
    assert list(to_run(page)) == [("python run.py 2 Hi", True), ("python run.py 2 Ho", False)]
