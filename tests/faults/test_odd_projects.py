"""Projects and replies that are larger, stranger or less steady than a test's usual ones."""

import errno
import os
import shutil
import sys
from pathlib import Path

import pytest

from minicoder.events import ToolFinished
from mock_model.script import call
from tests.support import collect, only, put

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links, pipes and rights")


@pytest.fixture
def play(agent, mock_model):
    """The results of one reply's calls. The run must finish, and the strict mock must take them."""

    async def play(*calls, chat=None):
        mock_model.script(list(calls), "done")
        chat = chat or await agent(permission_mode="bypassPermissions")
        events = await collect(chat.send("go"))
        assert events[-1].reason == "finished" and all(each.status == 200 for each in mock_model.exchanges)
        return [each.result for each in only(ToolFinished, events)]

    return play


def read(name):
    return call("Read", file_path=name)


def edit(name, old, new, **more):
    return call("Edit", file_path=name, old_string=old, new_string=new, **more)


async def test_one_line_of_ten_megabytes(play, root):
    put(root, {"min.js": (half := "a=1;" * 1_250_000) + "needle" + half})
    grep = call("Grep", pattern="needle", output_mode="content")
    results = await play(read("min.js"), grep, edit("min.js", "neddle", "x"), edit("min.js", "needle", "pin"))
    assert [each.is_error for each in results] == [False, False, True, False]
    assert all(len(each.text + each.diff) < 3000 for each in results)
    assert (root / "min.js").read_text() == half + "pin" + half


async def test_an_edit_to_every_other_line_of_a_long_file(play, root):
    put(root, {"a.csv": (before := "".join(f"{n},{'old' if n % 2 else 'kept'}\n" for n in range(40_000)))})
    _, result = await play(read("a.csv"), edit("a.csv", "old", "new", replace_all=True))
    assert (root / "a.csv").read_text() == before.replace("old", "new") and "-1,old" in result.diff


async def test_bytes_that_the_model_cannot_see_are_not_written_over(agent, play, root):
    put(root, {"a.py": (before := b"caf\xe9 = 1\nx = 1\n")})
    rewrite = call("Write", file_path="a.py", content="caf\ufffd = 1\nx = 2\n")
    chat = await agent(permission_mode="bypassPermissions")
    await play(read("a.py"), chat=chat)
    refusals = await play(rewrite, edit("a.py", "caf\ufffd = 1", "caf\ufffd = 2"), chat=chat)
    assert all(each.is_error and "not UTF-8" in each.text for each in refusals)
    assert (root / "a.py").read_bytes() == before


async def test_a_search_that_matches_everything(play, root):
    put(root, {f"{n}.txt": ("word " * 100 + "\n") * 500 for n in range(40)})
    [result] = await play(call("Grep", pattern="word", output_mode="content", head_limit=0))
    assert len(result.text) < 70_000 and "There are more" in result.text


async def test_three_hundred_calls_in_one_reply(play, root):
    put(root, {f"{n}": f"<{n}>" for n in range(300)})
    results = await play(
        *(edit("0", "<0>", "new") if n == 150 else read(f"{n}") for n in range(300)), read("0")
    )
    assert all(f"<{n}>" in each.text for n, each in enumerate(results[:300]) if n != 150)
    assert results[-1].text == "1\tnew"


@posix
async def test_a_tree_three_hundred_folders_deep(play):
    name = "d/" * 300 + "a.txt"
    results = await play(
        call("Write", file_path=name, content="x"), call("Glob", pattern="**/a.txt"), read(name)
    )
    assert [each.text for each in results[1:]] == [name, "1\tx"]


async def test_a_file_that_vanishes_is_not_brought_back_by_an_edit(play, root):
    put(root, {"a.txt": "x"})
    *_, result = await play(read("a.txt"), call("Bash", command="rm a.txt"), edit("a.txt", "x", "y"))
    assert "does not exist" in result.text and not (root / "a.txt").exists()


@posix
async def test_the_project_folder_is_deleted(play, agent, root):
    chat = await agent(permission_mode="bypassPermissions")
    shutil.rmtree(root)
    results = await play(call("Bash", command="ls"), call("Grep", pattern="x"), read("a.txt"), chat=chat)
    assert all(each.is_error and str(root) in each.text for each in results)


async def test_a_read_only_folder_is_named_by_the_users_file(play, root, monkeypatch):
    def refusing(path, mode="r", *rest, plain=Path.open, **options):
        if "x" in mode and path.parent == root:  # chmod would not hold back a test run by root
            raise OSError(errno.EROFS, "Read-only file system", str(path))
        return plain(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", refusing)
    [result] = await play(call("Write", file_path="a.txt", content="x"))
    assert result.text == f"{root / 'a.txt'} is unchanged: Read-only file system"


@posix
async def test_links_that_loop_and_pipes_stop_nothing(play, agent, root):
    put(root, {".claude/rules/good.md": "Be kind.", ".claude/commands/good.md": "Hello.", "a.txt": "word"})
    for name in ("loop", "CLAUDE.md", ".claude/rules/loop.md", ".claude/commands/loop.md"):
        (root / name).symlink_to(root / name)
    (root / "up").symlink_to(root)
    os.mkfifo(root / ".claude/rules/pipe.md")
    chat = await agent(permission_mode="bypassPermissions")
    assert sum("Left out" in each.text for each in chat.shown) == 2
    assert "loop.md" in str(chat.project.notices.unused)
    write = call("Write", file_path="loop/a", content="x")
    *failures, found = await play(read("loop"), write, call("Grep", pattern="word"), chat=chat)
    assert all(each.is_error for each in failures) and found.text == "a.txt"


async def test_a_rule_with_a_bad_glob_applies_everywhere_and_breaks_no_read(play, agent, root):
    put(root, {".claude/rules/bad.md": "---\npaths: 'src\\'\n---\nBe kind.", "a.txt": "x"})
    chat = await agent()
    first, second = await play(read("a.txt"), read("a.txt"), chat=chat)
    assert first.text.startswith("1\tx") and "Be kind." in first.text and second.text == "1\tx"
    assert sum("bad.md" in each.text for each in chat.shown) == 1


@posix
async def test_an_edit_does_not_reach_through_a_hard_link(play, root, home):
    """Package managers link every project to one shared store, which an edit here must not change."""
    put(home, {"store.js": "old"})
    (root / "a.js").hardlink_to(home / "store.js")
    await play(read("a.js"), edit("a.js", "old", "new"))
    assert ((root / "a.js").read_text(), (home / "store.js").read_text()) == ("new", "old")
