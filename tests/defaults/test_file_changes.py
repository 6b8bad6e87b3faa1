"""Read, Write and Edit lose nothing that the model has not seen, in any encoding."""

import asyncio
import json
import re
import subprocess
import sys
import threading
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.events import ToolFinished
from minicoder.full.tools import diffs
from mock_model.script import call
from tests.support import collect, only, put, said, told

LONG = "".join(f"line {number}\n" for number in range(1, 5001))


@pytest.fixture
async def play(agent, mock_model):
    """Makes the calls, a reply for each, and gives their results."""

    async def run(*replies):
        mock_model.script(*replies, "done")
        chat = await agent(permission_mode="acceptEdits")
        return [event.result for event in only(ToolFinished, await collect(chat.send("go")))]

    return run


def read(name="f", **more):
    return call("Read", file_path=name, **more)


def write(content, name="f"):
    return call("Write", file_path=name, content=content)


def edit(old, new, **more):
    return call("Edit", file_path="f", old_string=old, new_string=new, **more)


@pytest.mark.parametrize(
    ("content", "calls", "first_unseen"),
    [
        (LONG, [read(limit=5)], 6),
        (LONG, [read(), read(offset=2002, limit=3000)], 2001),
        (LONG, [read(limit=5), edit("line 2\n", "2\n2\n")], 7),
        (LONG, [read(offset=9000)], 1),
        ("a\n" + "x" * 3000 + "end\n", [read()], 2),
        ("a\n" + "x" * 3000 + "end\n", [read(), edit("end", "END")], 2),
    ],
    ids=["five lines", "a gap", "an edit", "past the end", "a cut line", "an edit in a cut line"],
)
async def test_write_does_not_replace_unseen_lines(play, root, content, calls, first_unseen):
    put(root, {"f": content})
    *_, result = await play(*calls, write("short\n"))
    assert result.is_error and f"offset={first_unseen}." in result.text
    assert (root / "f").stat().st_size > 3000


async def test_pages_add_up_even_across_an_edit(play, root):
    put(root, {"f": LONG})
    pages = [read(), edit("line 2\n", ""), read(offset=2000), read(offset=4000)]
    await play(*pages, write("x" * 3000), write("short\n"))
    assert (root / "f").read_text() == "short\n"


async def test_a_save_during_a_formatter_hook_is_not_overwritten(play, root, home):
    formatter = "touch started; until test -e saved; do sleep 0.01; done"
    hook = {"matcher": "Edit", "hooks": [{"type": "command", "command": formatter}]}
    put(home, {".claude/settings.json": {"hooks": {"PostToolUse": [hook]}}})
    put(root, {"f": "one\n"})

    async def user():
        while not (root / "started").exists():
            await asyncio.sleep(0.01)
        put(root, {"f": "two\nmine\n", "saved": ""})

    results, _ = await asyncio.gather(play(read(), [edit("one", "two"), write("three\n")]), user())
    assert results[-1].is_error and "has changed since you read it" in results[-1].text
    assert (root / "f").read_text() == "two\nmine\n"


@pytest.mark.parametrize("change", [edit("x", "déjà"), write("déjà\n")], ids=["Edit", "Write"])
async def test_a_cp1252_file_gets_no_second_encoding(play, root, change):
    put(root, {"f": "café\nx\n".encode("cp1252")})
    _, refused, _ = await play(read(), change, edit("x", "y"))
    assert refused.is_error and "not UTF-8" in refused.text
    assert (root / "f").read_bytes() == "café\ny\n".encode("cp1252")


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
async def test_utf16_is_read_searched_and_changed_as_it_is(play, root, codec):
    put(root, {"f": "\ufeffcafé open\r\nx\r\n".encode(codec)})
    grep = call("Grep", pattern="café", output_mode="content")
    page, lines, code, _ = await play(read(), grep, call("SearchCode", query="open"), edit("x", "déjà\nvu"))
    assert page.text == "1\tcafé open\n2\tx\n" and lines.text == "f:1:café open" and "café" in code.text
    assert (root / "f").read_bytes() == "\ufeffcafé open\r\ndéjà\r\nvu\r\n".encode(codec)
    await play(read(), write("né\n"))
    assert (root / "f").read_bytes() == "\ufeffné\r\n".encode(codec)


async def test_damaged_utf16_is_read_but_not_saved(play, root):
    put(root, {"f": "one\ntwo".encode("utf-16")[:-1]})
    page, refused = await play(read(), edit("one", "1"))
    assert page.text.startswith("1\tone\n") and refused.is_error and "damaged" in refused.text


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("résumé.txt", unicodedata.normalize("NFD", "résumé.txt")),
        ("été/a.txt", unicodedata.normalize("NFD", "été/a.txt")),
        ("at 9.41 AM.txt", "at 9.41\u202fAM.txt"),
    ],
)
async def test_a_name_that_only_looks_the_same_is_offered(play, agent, mock_model, root, typed, stored):
    put(root, {stored: "the content"})
    if (root / typed).exists():
        pytest.skip("this file system takes either spelling")
    for result in await play(read(typed), write("twin", typed), call("Grep", pattern="x", path=typed)):
        assert result.is_error and json.dumps(str(root / stored)) in result.text
    assert not (root / typed).exists()
    mock_model.script("done")
    chat = await agent()
    await said(chat, f'Look at @"{typed}"')
    assert "the content" in told(chat)


@pytest.mark.parametrize("distinct", [True, False])
async def test_replace_all_in_a_long_list_is_diffed_in_short_stretches(play, root, monkeypatch, distinct):
    searched, threads = [0], set()

    class Spy(diffs.SequenceMatcher):
        def get_matching_blocks(self):
            searched.append(len(self.a) * len(self.b))
            return super().get_matching_blocks()

    def landmarks(old, new, real=diffs.landmarks):
        threads.add(threading.current_thread())
        return real(old, new)

    monkeypatch.setattr(diffs, "SequenceMatcher", Spy)
    monkeypatch.setattr(diffs, "landmarks", landmarks)
    items = [{"id": number if distinct else 0, "done": False} for number in range(4000)]
    put(root, {"f": json.dumps(items, indent=2)})
    _, result = await play(read(), edit("false", "true", replace_all=True))
    changed = [line for line in result.diff.split("\n") if line[0] in "+-"]
    assert changed == ['-    "done": false', '+    "done": true'] * 4000
    assert sum(searched) < 100 * 16_000 and threading.main_thread() not in threads


LINES = st.lists(st.integers(0, 40).map(str), max_size=150)


@settings(derandomize=True, deadline=None)
@given(LINES, LINES)
def test_a_diff_applied_gives_the_new_file(old, new):
    patch = diffs.diff("\n".join(old).encode(), "\n".join(new).encode())
    built, at = [], 0
    for row in patch.splitlines():
        if row[0] == "@":
            first, count = re.match(r"@@ -(\d+)(,\d+)?", row).groups()
            start = int(first) if count == ",0" else int(first) - 1
            built, at = built + old[at:start], start
            continue
        if row[0] in " -":
            assert old[at] == row[1:]
            at += 1
        if row[0] in " +":
            built.append(row[1:])
    assert built + old[at:] == new


def test_prompts_piped_in_as_utf16_are_read_as_text(mock_model, root):
    mock_model.script("one")
    piped = "déjà\r\nvu\r\n".encode("utf-16")
    subprocess.run([sys.executable, "-m", "minicoder"], cwd=root, input=piped, check=True, timeout=100)
    prompts = json.loads(mock_model.exchanges[-1].raw)["messages"][::2]
    assert [message["content"][-1]["text"] for message in prompts] == ["déjà\r\nvu"]


async def test_a_write_composed_before_the_read_came_back_is_refused(play, root):
    put(root, {"f": "precious\n"})
    _, blind, again, informed = await play([read(), write("blind\n")], [read(), write("informed\n")])
    assert blind.is_error and "before you saw" in blind.text
    assert "precious" in again.text
    assert not informed.is_error  # the second Read showed nothing new
    assert (root / "f").read_text() == "informed\n"


async def test_a_sub_agent_cannot_write_blind_either(play, root):
    put(root, {"f": "precious\n"})
    results = await play(call("Agent", description="x", prompt="go"), [read(), write("blind\n")], "report")
    assert "report" in results[-1].text
    assert (root / "f").read_text() == "precious\n"


async def test_an_edit_may_share_a_reply_with_its_read(play, root):
    put(root, {"f": "one two\n"})
    await play([read(), edit("two", "2")])
    assert (root / "f").read_text() == "one 2\n"
