"""The book's `Files` and `save`, against the full agent's, on what the book says that it handles."""

import stat
import sys

import pytest

from minicoder.full.common import atomic
from minicoder.full.tools.files import file_tools
from minicoder.tools.files import Files, save
from tests.support import put, use

READ = ("Read", {})


def write(content):
    return "Write", {"content": content}


def edit(old, new):
    return "Edit", {"old_string": old, "new_string": new}


@pytest.mark.parametrize(
    ("before", "calls", "refused", "after"),
    [
        (None, [write("a\n"), edit("a", "b")], False, b"b\n"),
        (b"a\nb\n", [READ, write("c\n")], False, b"c\n"),
        (b"a\r\nb\r\n", [READ, edit("a\nb", "x\ny\nz")], False, b"x\r\ny\r\nz\r\n"),
        (b"a\r\n", [READ, write("b\nc\n")], False, b"b\r\nc\r\n"),
        (b"a\n", [write("unread")], True, b"a\n"),
        (b"a\n", [edit("a", "unread")], True, b"a\n"),
        (b"a a\n", [READ, edit("a", "twice")], True, b"a a\n"),
        (b"a\n", [READ, edit("absent", "b")], True, b"a\n"),
    ],
)
async def test_both_leave_the_same_bytes(root, before, calls, refused, after):
    for name, tools in {"book": Files(root).tools(), "full": file_tools(root)}.items():
        if before:
            put(root, {name: before})
        for tool, arguments in calls:
            result = await use(tools, tool, file_path=name, **arguments)
        assert (result.is_error, (root / name).read_bytes()) == (refused, after), name


async def test_both_number_lines_alike_and_notice_an_outside_change(root):
    for tools in (Files(root).tools(), file_tools(root)):
        put(root, {"f": "é\r\n\r\nb"})
        assert (await use(tools, "Read", file_path="f")).text == "1\té\n2\t\n3\tb"
        put(root, {"f": "the user's"})
        assert (await use(tools, "Write", file_path="f", content="x")).is_error
        assert (root / "f").read_text() == "the user's"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file modes")
@pytest.mark.parametrize("save", [save, atomic.save], ids=["book", "full"])
def test_both_saves_make_folders_keep_the_mode_and_leave_no_scratch_file(root, save):
    path = root / "new" / "run.sh"
    save(path, b"one")
    path.chmod(0o750)
    save(path, b"two")
    assert path.read_bytes() == b"two"
    assert stat.S_IMODE(path.stat().st_mode) == 0o750
    assert list(path.parent.iterdir()) == [path]
