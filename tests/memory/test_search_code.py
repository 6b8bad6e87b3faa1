import asyncio
import json
from dataclasses import replace

import pytest

from minicoder.full.common import index as index_module
from minicoder.full.search.chunks import chunks
from minicoder.full.search.code import search_code_tool
from minicoder.full.search.hybrid import CODE, hybrid
from tests.support import call

SOURCES = {
    "a.py": "import os\nclass Bill:\n    x = 1\n    @cache\n    def split(self):\n        return 'é'\n",
    "a.js": "import 'x';\nclass Bill {\n  // why\n  split() {\n    return 1;\n  }\n}\n",
    "a.ts": "import 'x';\nexport class Bill {\n  split = (n: number) => {\n    return n;\n  };\n}\n",
    "a.tsx": "import 'x';\nclass Bill {\n  split(): Node {\n    return <b/>;\n  }\n}\n",
    "A.java": "package a;\nclass Bill {\n  /** Why. */\n  int split() {\n    return 1;\n  }\n}\n",
    "a.go": "package a\ntype Bill struct {\n\tx int\n}\nfunc (b Bill) split() int {\n\treturn 1\n}\n",
    "a.rs": "use std::fmt;\nimpl Bill {\n    fn split(&self) -> i32 {\n        1\n    }\n}\n",
}


@pytest.mark.parametrize("name", SOURCES)
def test_each_language_is_cut_by_file_class_and_method(name):
    file, cls, method = chunks(name, SOURCES[name])
    assert [file.kind, cls.kind, method.kind] == ["file", "class", "method"]
    assert cls.title == f"{name} Bill" and method.title.endswith("split")
    assert method.text.startswith(SOURCES[name].split("\n")[method.line - 1])
    assert not any(mark in cls.text for mark in ("split", "@", "/"))


def test_other_files_are_windows_and_broken_code_loses_nothing():
    assert [each.line for each in chunks("a.txt", "word\n" * 130)] == [1, 61, 121]
    broken = "def (:\nclass X\n" + "f(" * 5000
    assert "\n".join(each.text for each in chunks("a.py", broken)) == broken


@pytest.fixture
def search(root, index):
    async def search(query, embedder=None, visible=lambda _: True, progress=lambda *_: None):
        rank = hybrid(embedder, CODE, pytest.fail)
        tool = search_code_tool(root, replace(index, progress=progress), rank, visible)
        return (await tool.run(call("SearchCode", query=query))).text

    return search


async def test_results_name_their_lines_and_follow_edits(root, search):
    assert await search("zebra") == "No matches."
    (root / "a.py").write_bytes(b"\xef\xbb\xbfx = 1\r\n\r\ndef feedZebra():\r\n    pass\r\n")
    (root / "b.py").write_text("def other(): pass")
    assert await search("feeding zebras") == "a.py:3-4 feedZebra\ndef feedZebra():\n    pass"
    (root / "a.py").rename(root / "c.py")
    steps = []
    assert (await search("zebra", progress=lambda *step: steps.append(step))).startswith("c.py:3")
    assert steps == [("Indexing", 2, 2)]


async def test_ignored_hidden_and_binary_files_stay_out(root, index, search, stand_in):
    for name in ("seen.py", "ignored.py", ".env", "later.py"):
        (root / name).write_text(f"zebra = 'inside {name}'")
    (root / ".gitignore").write_text("ignored.py")
    (root / "blob").write_bytes(b"zebra\0inside blob")
    sent = []
    found = await search("zebra", stand_in(sent=sent), visible=lambda path: path.name != ".env")
    for name in ("ignored.py", ".env", "blob"):
        assert f"inside {name}" not in found + "".join(sent) + index.path.read_text("latin-1")
    assert "later.py" in found
    assert "later.py" not in await search("zebra", visible=lambda path: path.name == "seen.py")


async def test_methods_come_first_and_no_file_takes_over(root, search):
    (root / "a.txt").write_text("def f(): return zebra")
    (root / "b.py").write_text("".join(f"def f{n}(): return zebra\n" for n in range(9)))
    assert [part.split(":")[0] for part in (await search("zebra")).split("\n\n")] == [*["b.py"] * 3, "a.txt"]


async def test_words_are_found_in_a_name_that_runs_them_together(root, search):
    (root / "a.py").write_text("def getboolean(): pass\ndef copytree(): pass\n")
    assert await search("the boolean value") == "a.py:1-1 getboolean\ndef getboolean(): pass"
    assert await search("copying") == "a.py:2-2 copytree\ndef copytree(): pass"


async def test_meaning_finds_code(root, search, stand_in):
    (root / "a.py").write_text("def walk_puppy(): pass\ndef park_vehicle(): pass\n")
    assert await search("car", stand_in()) == "a.py:2-2 park_vehicle\ndef park_vehicle(): pass"


async def test_cancelled_indexing_keeps_what_it_did(root, search, monkeypatch):
    monkeypatch.setattr(index_module, "FILES_PER_BATCH", 2)
    for number in range(10):
        (root / f"{number}.txt").write_text(f"word{number}")
    task = asyncio.create_task(search("word9", progress=lambda *_: task.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await task
    totals = []
    assert "9.txt" in await search("word9", progress=lambda _, done, total: totals.append(total))
    assert totals[0] in (6, 8)  # a batch that was already on its way may have finished


def test_the_spec_is_tiny(root, index):
    assert len(json.dumps(search_code_tool(root, index, None, None).spec())) < 260
