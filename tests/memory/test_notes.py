import asyncio
import shutil
import sys
from pathlib import Path

import pytest

from minicoder.full.common.index import Passage
from minicoder.full.memory.notes import CheckedNotes
from minicoder.full.memory.recall import by_keywords
from minicoder.notes import MAX_NOTE_CHARS
from minicoder.tool import Access
from tests.support import call


@pytest.fixture
def memory(folders):
    return lambda **arguments: CheckedNotes(folders).tool().attempt(call("Memory", **arguments))


@pytest.mark.parametrize("scope", ["user", "project", "team"])
async def test_save_update_and_forget(memory, folders, scope):
    path = folders[scope] / "indent.md"
    await memory(name="indent", text="Use tabs.", scope=scope)
    assert path.read_bytes() == b"Use tabs.\n"
    updated = await memory(name="indent.md", text="Use spaces.", scope=scope)
    assert path.read_bytes() == b"Use spaces.\n"
    assert "Use tabs." in updated.text
    await memory(action="forget", name="indent", scope=scope)
    assert list(folders[scope].iterdir()) == []
    assert "There is no" in (await memory(action="forget", name="indent", scope=scope)).text


@pytest.mark.parametrize(
    "name", ["../x", "..", "a/b", "a\\b", "C:x", "", " ", ".x", "NUL", "a\nb", "x" * 101]
)
async def test_a_name_cannot_leave_the_folder(memory, home, name):
    assert "cannot name a note" in (await memory(name=name, text="x")).text
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("words", [" ", "x" * (MAX_NOTE_CHARS + 1)], ids=["blank", "long"])
async def test_a_refused_save_keeps_the_old_note(memory, write, words):
    path = write("a", "old")
    assert (await memory(name="a", text=words)).is_error
    assert path.read_text() == "old"


async def test_text_that_looks_like_a_header_survives(memory, folders):
    await memory(name="a", text="---\nformat: [\n---\nbody")
    assert CheckedNotes(folders).read(folders["project"] / "a.md") == "---\nformat: [\n---\nbody"


async def test_a_newer_format_is_not_overwritten(memory, write):
    path = write("a", "---\nformat: 2\n---\nnew things")
    assert "format 1" in (await memory(name="a", text="x")).text
    assert "new things" in path.read_text()


def test_access_follows_how_far_a_note_reaches(folders, write):
    write("a", "old", "team")
    tool = CheckedNotes(folders).tool()
    calls = {scope: call("Memory", name="a", text="new", scope=scope) for scope in folders}
    assert tool.access(calls["project"]).kind == "internal"
    assert tool.access(calls["user"]).kind == "external"
    assert tool.access(calls["team"]) == Access("write", str(folders["team"] / "a.md"))
    assert tool.preview(calls["team"]).endswith("-old\n+new")


@pytest.mark.skipif(sys.platform == "win32", reason="links need special rights")
@pytest.mark.parametrize("link", [".minicoder", ".minicoder/memory", ".minicoder/memory/key.md"])
async def test_team_links_are_neither_read_nor_written(memory, conversation, root, tmp_path, link):
    secret = tmp_path / "elsewhere/.minicoder/memory/key.md"
    secret.parent.mkdir(parents=True)
    secret.write_text("password swordfish")
    (root / link).parent.mkdir(parents=True, exist_ok=True)
    (root / link).symlink_to(tmp_path / "elsewhere" / link)
    said = await conversation()("password")
    assert said.added == "" and "symbolic link" in said.notices[0]
    assert (await memory(name="key", text="x", scope="team")).is_error
    assert (await memory(action="forget", name="key", scope="team")).is_error
    assert secret.read_text() == "password swordfish"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "short answers",
            '<note name="answer-style" scope="user">I like short answers, with the diff first.<',
        ),
        ("unittest", "# Tests\n\nRun `python -m unittest` from the top folder."),
        ("金额的单位", "金额一律用整数表示，单位是分。"),
        ("cafe", 'scope="project">---\nA ruler opens'),
        ("deployment", '"Team rules (2)" scope="team">description: deployment window\nNever on a Friday.'),
    ],
)
async def test_notes_of_format_1_still_open(folders, conversation, query, expected):
    """Never change these files: they stand for what users already have."""
    for scope, folder in folders.items():
        shutil.copytree(Path(__file__).parent / "format-1" / scope, folder)
    assert expected in (await conversation()(query)).added


WRITER = """
import asyncio, sys
from pathlib import Path
from minicoder.full.common.index import Index
from minicoder.full.memory.notes import CheckedNotes
from minicoder.full.memory.recall import by_keywords, find_notes
from minicoder.tool import Call

async def main(folder, index, me):
    folders = {"project": Path(folder)}
    tool = CheckedNotes(folders).tool()
    print(flush=True), input()
    for n in range(20):
        await tool.run(Call("", "Memory", {"name": "shared", "text": f"{me} " * 500}))
        await tool.run(Call("", "Memory", {"name": f"{me}{n}", "text": "mine"}))
        found = await find_notes(CheckedNotes(folders), Index(Path(index)), f"{me}{n}", by_keywords, sys.exit)
        assert [note.name for note in found] == [f"{me}{n}"], found

asyncio.run(main(*sys.argv[1:]))
"""


async def test_two_processes_save_and_recall_at_once(folders, index, conversation):
    argv, pipe = [sys.executable, "-c", WRITER, folders["project"], index.path], asyncio.subprocess.PIPE
    both = [
        await asyncio.create_subprocess_exec(*argv, me, stdin=pipe, stdout=pipe) for me in ("left", "right")
    ]
    for child in both:
        await child.stdout.readline()
    await asyncio.gather(*(child.communicate(b"\n") for child in both))
    assert [child.returncode for child in both] == [0, 0]
    assert len(list(folders["project"].iterdir())) == 41
    assert CheckedNotes(folders).read(folders["project"] / "shared.md").split() in (
        ["left"] * 500,
        ["right"] * 500,
    )
    assert sorted((await conversation()("left7 right19")).names) == ["left7", "right19"]


async def test_a_search_with_an_older_listing_cannot_drop_a_file_under_another(index):
    def read(source):
        return [Passage(source, source, "text")]

    async def rank_after_a_rival_starts(index, query):
        rivals.append(asyncio.create_task(index.search({"old": 1}, read, by_keywords, "old")))
        await asyncio.wait(rivals, timeout=0.3)
        return await by_keywords(index, query)

    rivals = []
    hits = await index.search({"old": 1, "newest": 1}, read, rank_after_a_rival_starts, "newest")
    assert [hit.passage.source for hit in [*hits, *await rivals[0]]] == ["newest", "old"]
