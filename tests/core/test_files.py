import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.full.common.tool_lookup import find
from minicoder.full.tools import files
from minicoder.full.tools.splice import splice
from tests.support import call, use

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file modes, links or pipes")


@pytest.fixture
def tools(root):
    return files.file_tools(root)


async def edit(tools, old, new, name="f", **more):
    await use(tools, "Read", file_path=name)
    return await use(tools, "Edit", file_path=name, old_string=old, new_string=new, **more)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc\r\n", "b", "B", b"a\r\nB\r\nc\r\n"),
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", b"a\r\nx\r\ny\r\nc\r\n"),
        (b"a\nb\r\nc\rd", "a\nb\nc\nd", "A\nB\nC\nD", b"A\nB\r\nC\rD"),
        (b"a\rb\rc", "b\n", "", b"a\rc"),
        (b"\xef\xbb\xbfone\ntwo\n", "one", "1", b"\xef\xbb\xbf1\ntwo\n"),
        (b"caf\xe9\nx=1\n", "x=1", "x=2", b"caf\xe9\nx=2\n"),
        (b"a.*b", ".*", r"\1\g<0>", rb"a\1\g<0>b"),
    ],
)
async def test_an_edit_changes_only_the_text_meant(root, tools, before, old, new, after):
    (root / "f").write_bytes(before)
    assert not (await edit(tools, old, new)).is_error
    assert (root / "f").read_bytes() == after


@settings(derandomize=True, deadline=None)
@given(st.binary(), st.binary(), st.text("ab \t"), st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_bytes_around_an_edit_survive(head, tail, new, ending):
    data = head + b"<one" + ending + b"two>" + tail
    expected = head + b"<" + new.encode() + ending + b">" + tail
    assert splice(data, "<one\ntwo>", f"<{new}\n>", everywhere=False) == expected


async def test_one_crlf_is_not_two_line_breaks(root, tools):
    (root / "f").write_bytes(b"a\r\nb")
    assert (await edit(tools, "a\n\nb", "x")).is_error


async def test_the_model_sees_no_byte_order_mark_or_carriage_return(root, tools):
    (root / "f").write_bytes(b"\xef\xbb\xbfone\r\ntwo\x0cstill two\r\n")
    assert (await use(tools, "Read", file_path="f")).text == "1\tone\n2\ttwo\x0cstill two\n"


async def test_write_keeps_an_existing_files_conventions(root, tools):
    (root / "f").write_bytes(b"\xef\xbb\xbfone\r\n")
    await use(tools, "Read", file_path="f")
    await use(tools, "Write", file_path="f", content="1\n2\n")
    assert (root / "f").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n"


async def test_spaces_for_tabs_are_named(root, tools):
    (root / "f").write_text("def f():\n\treturn 1\n")
    result = await edit(tools, "    return 1", "    return 2")
    assert result.is_error and "whitespace" in result.text and r"\treturn 1" in result.text


async def test_a_miss_shows_the_nearest_lines(root, tools):
    (root / "f").write_text("total = price * count\n")
    assert "total = price * count" in (await edit(tools, "total = price * cuont", "x")).text


async def test_an_ambiguous_edit_needs_replace_all(root, tools):
    (root / "f").write_text("x x")
    assert "2 times" in (await edit(tools, "x", "y")).text
    await edit(tools, "x", "y", replace_all=True)
    assert (root / "f").read_text() == "y y"


@pytest.mark.parametrize(
    ("name", "arguments"), [("Write", {"content": "y"}), ("Edit", {"old_string": "x", "new_string": "y"})]
)
async def test_a_change_needs_a_read_of_the_current_content(root, tools, name, arguments):
    (path := root / "f").write_text("x")
    assert "before you change it" in (await use(tools, name, file_path="f", **arguments)).text
    await use(tools, "Read", file_path="f")
    path.write_text("x!")
    assert "has changed" in (await use(tools, name, file_path="f", **arguments)).text
    path.write_text("x")
    os.utime(path, (1, 1))
    assert not (await use(tools, name, file_path="./f", **arguments)).is_error


@posix
async def test_mode_and_symlink_survive(root, tools):
    (root / "real").write_text("x")
    (root / "real").chmod(0o755)
    (root / "f").symlink_to("real")
    await edit(tools, "x", "y")
    assert (root / "f").is_symlink() and (root / "real").read_text() == "y"
    assert (root / "real").stat().st_mode & 0o777 == 0o755


async def test_extended_attributes_survive_and_the_time_moves_on(root, tools):
    (path := root / "f").write_text("x")
    try:
        os.setxattr(path, "user.label", b"kept")  # Linux stores a file's access list the same way
    except (AttributeError, OSError):
        pytest.skip("needs extended attributes")
    os.utime(path, (1, 1))
    await edit(tools, "x", "")
    assert os.getxattr(path, "user.label") == b"kept" and path.stat().st_mtime > 1


@posix
async def test_the_mode_survives_where_attributes_cannot_be_copied(root, tools, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (path := root / "f").write_text("x")
    path.chmod(0o600)
    monkeypatch.setattr("shutil.copystat", refuse)
    await edit(tools, "x", "y")
    assert path.read_text() == "y" and path.stat().st_mode & 0o777 == 0o600


async def test_a_failed_save_leaves_the_old_file_and_no_litter(root, tools, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (root / "f").write_text("x")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in (await edit(tools, "x", "y")).text
    assert [(path.name, path.read_text()) for path in root.iterdir()] == [("f", "x")]


async def test_long_files_come_in_pages(root, tools):
    (root / "f").write_text("".join(f"line {n}\n" for n in range(1, 3001)) + "x" * 5000)
    assert (await use(tools, "Read", file_path="f")).text.endswith("offset=2001.]")
    page = await use(tools, "Read", file_path="f", offset=3000)
    assert page.text.startswith("3000\tline 3000\n") and page.text.endswith("[line cut]\n")
    assert "ends before" in (await use(tools, "Read", file_path="f", offset=4000)).text


async def test_what_cannot_be_read_says_why(root, tools, monkeypatch):
    (root / "wide").write_text("hello", "utf-16-le")
    (root / "big").write_text("x" * 101)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    for name, cause in {"wide": "UTF-16", "big": "over 100", "gone": "not exist", ".": "regular"}.items():
        result = await use(tools, "Read", file_path=name)
        assert result.is_error and cause in result.text


@posix
async def test_a_pipe_is_refused_rather_than_waited_on(root, tools):
    os.mkfifo(root / "pipe")
    assert (await use(tools, "Read", file_path="pipe")).is_error


async def test_bad_arguments_come_back_as_a_result(root, tools):
    result = await use(tools, "Write", path="f", content="x")
    assert result.is_error and "file_path: Field required" in result.text and not list(root.iterdir())


async def test_the_preview_is_the_diff_and_changes_nothing(root, tools):
    preview = find(tools, "Write").preview(call("Write", file_path="a/b", content="new\n"))
    assert preview.endswith("+new") and not list(root.iterdir())


async def test_a_change_to_a_large_file_is_still_shown(root, tools):
    (root / "f").write_text("line\n" * 300_000 + "old")
    assert (await edit(tools, "old", "new")).diff.endswith("-old\n+new")
