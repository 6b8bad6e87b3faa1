"""Whatever has a Copy button is a command that bash and zsh both take as written, or code, or data.

The shells are real and interactive, since only those expand `!` and, in zsh, take `#` for an argument. The
programs are stand-ins that record their arguments. test_commands.py runs the real ones.
"""

import os
import re
import shlex
import shutil
import sys
from itertools import dropwhile

import pytest

from course.book.blocks import DOCS, page_of
from course.chapters import chapter
from tests.book import reading
from tests.book.reading import PAGES, ShellBlock, label
from tests.book.test_viewer import CHROMIUM

CODE_AND_DATA = {"python", "diff", "json", "toml", "yaml", "markdown"}
ASSIGNMENT = re.compile(r"\w+=")
STAND_IN = """#!/bin/sh\nprintf '%s\\0' "${0##*/}" "$@" >> "$HOME/arguments"\n"""
PROGRAMS = ("python", "minicoder", "minicoder-course", "pip", "pytest", "git", "rm", "harbor")
NO_START_UP_FILES = {"bash": ["--norc", "--noprofile"], "zsh": ["-f"]}


class Shell:
    """A shell at a terminal, in which nothing can be found but the stand-ins."""

    def __init__(self, name, home):
        import pexpect

        self.home = home
        (home / "bin").mkdir()
        for program in PROGRAMS:
            (home / "bin" / program).write_text(STAND_IN)
            (home / "bin" / program).chmod(0o755)
        env = {"HOME": str(home), "PATH": str(home / "bin"), "TERM": "dumb", "LANG": "C.UTF-8"}
        options = [*NO_START_UP_FILES[name], "-i"]
        self.terminal = pexpect.spawn(shutil.which(name), options, cwd=home, env=env, encoding="utf-8")
        self.terminal.delaybeforesend = None

    def paste(self, text):
        """The arguments that reached the programs, and the variables that are set afterwards."""
        (self.home / "arguments").write_text("")
        self.terminal.send(text)
        self.terminal.sendline("/usr/bin/env > ~/variables; echo pasted$((6 * 7))")
        self.terminal.expect_exact("pasted42")
        arguments = (self.home / "arguments").read_text("utf-8").split("\0")[:-1]
        return arguments, (self.home / "variables").read_text("utf-8").splitlines()

    def takes_as_written(self, block):
        arguments, variables = self.paste(block.text)
        meant, exported = [], []
        for line in block.lines:
            words = shlex.split(line, comments=True)
            if not words:
                return False
            if words[0] == "export":
                exported += words[1:]
            else:
                meant += dropwhile(ASSIGNMENT.match, words)
        return arguments == meant and set(exported) <= set(variables)


@pytest.fixture(params=["bash", "zsh"])
def shell(request, tmp_path):
    if sys.platform == "win32":
        pytest.skip("needs a POSIX terminal")
    if not shutil.which(request.param):
        assert not os.environ.get("CI"), f"Install {request.param}: CI must not skip this test."
        pytest.skip(f"needs {request.param}")
    shell = Shell(request.param, tmp_path)
    yield shell
    shell.terminal.close(force=True)


def blocks_of(page):
    return list(reading.shell_blocks(reading.tokens(page.read_text("utf-8"))))


def test_every_command_arrives_as_written(shell):
    blocks = {block: label(page) for page in PAGES for block in blocks_of(page)}
    assert len(blocks) > 50
    assert [(page, block.text) for block, page in blocks.items() if not shell.takes_as_written(block)] == []


def test_the_shells_catch_what_they_are_for(shell):
    spoilt = [
        'python run.py 6 "Run `rm README.md`"',
        'python run.py 6 "It costs $5"',
        'python run.py 6 "Fix it!now"',
        "$ python run.py 3",
        "# first\npython run.py 3",
        "export KEY=a$b",
    ]
    assert [text for text in spoilt if shell.takes_as_written(ShellBlock(f"{text}\n", ""))] == []
    assert shell.takes_as_written(ShellBlock("export A=b\nC=d python run.py 6 'Run `ls`!'\n", ""))
    for text in ("python run.py 3  # a comment\n", "pip install .[test]\n"):
        assert shell.takes_as_written(ShellBlock(text, "")) == ("bash" in shell.terminal.name)


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_a_block_is_one_command_or_output_or_code_or_data(page):
    for block in blocks_of(page):
        before_the_last = block.lines[:-1]  # a program could read the rest of the paste as its input
        assert all(line.startswith("export ") for line in before_the_last), f"Split up:\n{block.text}"
    for token in reading.tokens(page.read_text("utf-8")):
        if token.type in ("fence", "code_block"):
            assert token.info in {"sh", "text", *CODE_AND_DATA}, f"Name the language of:\n{token.content}"
            assert not token.content.startswith("$ "), f"Put the command in a `sh` block:\n{token.content}"


def test_only_output_is_marked_as_not_for_copying(site):
    for page in DOCS.rglob("*.md"):
        fences = [token for token in reading.tokens(page.read_text("utf-8")) if token.type == "fence"]
        html = (site / page.relative_to(DOCS).with_suffix(".html")).read_text("utf-8")
        marked = ["no-copy" in attributes for attributes in re.findall(r"<pre\b([^>]*)>", html)]
        assert marked == [fence.info == "text" for fence in fences], label(page)


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_a_browser_offers_to_copy_commands_and_not_output(site):
    from playwright.sync_api import sync_playwright

    page = page_of(chapter(6))
    fences = [token for token in reading.tokens(page.read_text("utf-8")) if token.type == "fence"]
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        tab.goto((site / page.relative_to(DOCS).with_suffix(".html")).as_uri())
        tab.wait_for_selector("pre button", state="attached")
        blocks = tab.locator(":not(.change) > pre:has(button)").all()
        copyable = [block.locator("code").text_content() for block in blocks]
    assert copyable == [fence.content for fence in fences if fence.info not in ("text", "diff")]
