import os
import sys

import pytest

from minicoder.full.tools.search import NOTHING, search_tools
from tests.support import use


@pytest.fixture
def tools(root):
    content = {
        ".gitignore": "build/\nmade.log\n",
        "src/made.log": "needle\n",
        "src/build/f.py": "needle\n",
        "a.py": "one\r\nneedle\r\nthree\r\n",
        "src/b.py": "Needle\nneedle --flag\n",
        "src/c.txt": "hay\n",
        ".venv/.gitignore": "*\n",
        ".venv/lib/g.py": "needle\n",
        "build/d.py": "needle\n",
        ".git/e.py": "needle\n",
    }
    for name, words in content.items():
        (root / name).parent.mkdir(exist_ok=True, parents=True)
        (root / name).write_bytes(words.encode())
    return search_tools(root)


@pytest.mark.parametrize(
    ("name", "arguments", "lines"),
    [
        ("Glob", {"pattern": "**/*.py"}, ["a.py", "src/b.py"]),
        ("Glob", {"pattern": "**/*"}, [".gitignore", "a.py", "src/b.py", "src/c.txt"]),
        ("Glob", {"pattern": "./src/*.{py,txt}"}, ["src/b.py", "src/c.txt"]),
        ("Glob", {"pattern": "*.txt", "path": "src"}, ["src/c.txt"]),
        ("Glob", {"pattern": "src/**"}, ["src/b.py", "src/c.txt"]),
        ("Glob", {"pattern": "*.{txt,rs}"}, ["src/c.txt"]),
        ("Glob", {"pattern": "*", "path": "build"}, ["build/d.py"]),
        ("Grep", {"pattern": "^needle", "glob": "src/**", "output_mode": "count"}, ["src/b.py:1"]),
        ("Grep", {"pattern": "needle", "glob": "!a.*", "type": "py"}, ["src/b.py"]),
        ("Grep", {"pattern": "needle", "path": ".venv/lib"}, [".venv/lib/g.py"]),
        ("Glob", {"pattern": "lib/*.py", "path": ".venv"}, [".venv/lib/g.py"]),
        ("Grep", {"pattern": "one", "output_mode": "content", "context": 1}, ["a.py:1:one", "a.py:2-needle"]),
        ("Glob", {"pattern": "*.log "}, ["src/made.log"]),
        ("Grep", {"pattern": "hay|one", "glob": "**/*", "type": "py"}, ["a.py"]),
        ("Glob", {"pattern": "*.rs"}, [NOTHING]),
        ("Grep", {"pattern": "needle"}, ["a.py", "src/b.py"]),
        ("Grep", {"pattern": "--flag"}, ["src/b.py"]),
        ("Grep", {"pattern": "needle$", "output_mode": "content"}, ["a.py:2:needle"]),
        ("Grep", {"pattern": "needle", "output_mode": "count", "-i": True}, ["a.py:1", "src/b.py:2"]),
        ("Grep", {"pattern": "one", "output_mode": "content", "-A": 1}, ["a.py:1:one", "a.py:2-needle"]),
        ("Grep", {"pattern": "Needle.needle", "multiline": True}, ["src/b.py"]),
        ("Grep", {"pattern": "needle", "offset": 1, "type": "py"}, ["src/b.py"]),
        ("Grep", {"pattern": "hay", "path": "src/c.txt", "output_mode": "content"}, ["src/c.txt:1:hay"]),
    ],
)
async def test_search(tools, name, arguments, lines):
    assert (await use(tools, name, **arguments)).text.split("\n") == lines


async def test_a_cut_list_says_so(tools):
    assert "There are more" in (await use(tools, "Grep", pattern="needle", head_limit=1)).text


async def test_mistakes_are_named(tools):
    assert "regex" in (await use(tools, "Grep", pattern="(")).text
    assert "does not exist" in (await use(tools, "Grep", pattern="x", path="nowhere")).text


async def test_files_that_are_not_visible_never_show(root, tools):
    tools = search_tools(root, visible=lambda path, where: path.name != "a.py")
    assert (await use(tools, "Grep", pattern="needle")).text == "src/b.py"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
async def test_a_name_that_is_not_utf8_can_still_be_sent(root, tools):
    (root / os.fsdecode(b"caf\xe9.md")).touch()
    block = (await use(tools, "Glob", pattern="*.md")).block("id")
    assert block["content"][0]["text"].encode().startswith(b"caf")
