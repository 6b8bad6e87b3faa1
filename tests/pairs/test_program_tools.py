"""The book's `process.run` and `program_tools`, against the full agent's."""

import sys

import pytest

from minicoder import process as book_process
from minicoder.full.common import process
from minicoder.full.tools.search import search_tools
from minicoder.full.tools.shell import bash_tool
from minicoder.tools.programs import program_tools
from tests.support import KEY, put, use

SCRIPT = """import os, sys
print(os.environ.get("ANTHROPIC_API_KEY"), repr(sys.stdin.read()), flush=True)
print("oops", file=sys.stderr)
sys.exit(3)"""


async def test_both_runners_hide_the_key_give_no_input_and_mix_the_streams(root, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    argv = [sys.executable, "-S", "-c", SCRIPT]
    output = process.Output(1000)
    code = await process.run(argv, root, 60, output)
    assert (code, str(output)) == await book_process.run(argv, root)
    assert (code, str(output).split()) == (3, ["None", "''", "oops"])


@pytest.mark.parametrize(
    ("name", "arguments", "full_only", "lines"),
    [
        ("Bash", {"command": "cat b.txt"}, {}, ["hay"]),
        ("Bash", {"command": "printf no; exit 2"}, {}, ["no", "Exit code 2"]),
        ("Glob", {"pattern": "**/*.py"}, {}, ["src/a.py"]),
        ("Grep", {"pattern": "ne+dle"}, {"output_mode": "content"}, ["src/a.py:2:needle"]),
    ],
)
async def test_both_sets_of_tools_give_the_same_lines(root, name, arguments, full_only, lines):
    put(root, {"src/a.py": "hay\nneedle\n", "b.txt": "hay\n", "secret.py": "needle\n"})
    book_tools = program_tools(root, lambda path: "secret" not in path)
    full_tools = [bash_tool(root), *search_tools(root, lambda path, where: path.stem != "secret")]
    book = await use(book_tools, name, **arguments)
    full = await use(full_tools, name, **arguments, **full_only)
    book_lines = [line.replace("\\", "/").removeprefix("./") for line in book.text.splitlines()]
    assert book_lines == full.text.splitlines() == lines
    assert book.is_error == full.is_error
