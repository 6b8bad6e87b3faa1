"""Files, prompts and setups that are not the tidy ones. Nothing may be lost, and no job may go in circles."""

import json
import os
from pathlib import Path

import pytest

from minicoder.compaction.prune import CLEARED, SUPERSEDED
from minicoder.full.common.blanking import PASSWORD_HIDDEN
from minicoder.full.compaction.spill import PagedSpill
from minicoder.full.guide.files import Files
from minicoder.full.guide.guide import is_over
from minicoder.full.guide.job import Job, Step
from minicoder.tool import Access, Result, Tool
from tests.guide.test_guided_jobs import ALLOWED, QUESTION, TASK, block, calls, files, plan
from tests.support import put, said

URL = "url = 'db://me:{}@host'\n"
WITH_SECRET = URL.format("hunter2hunter2") + "x = 1\n"


async def rewrite(agent, mock_model, name, *replies, **options):
    mock_model.script(TASK, files(name), plan({"edit": name}), *replies, "Done.")
    chat = await agent(**ALLOWED, **options)
    assert "Done." in await said(chat, "Change it")
    return chat


@pytest.mark.parametrize(
    ("before", "reply", "after"),
    [
        (b"x = 1", "x = 2\n", b"x = 2"),
        (b"\xef\xbb\xbf\tx = 1\r\n", "\tx = 2\n", b"\xef\xbb\xbf\tx = 2\r\n"),
        ("x = 1\r\n".encode("utf-16"), "x = 2\n", "x = 2\r\n".encode("utf-16")),
    ],
)
async def test_a_file_keeps_its_form(agent, mock_model, root, before, reply, after):
    put(root, {"a.py": before})
    await rewrite(agent, mock_model, "a.py", block(reply))
    assert (root / "a.py").read_bytes() == after


@pytest.mark.parametrize(
    ("start", "shown"),
    [
        (URL.format("hunter2hunter2").encode(), URL.format(PASSWORD_HIDDEN)),
        (b"# caf\xe9\n", "# caf\ufffd\n"),
        (b"a = 1\r\nb = 1\n", "a = 1\nb = 1\n"),
    ],
)
async def test_lines_that_read_cannot_show_as_they_are_stay(agent, mock_model, root, start, shown):
    put(root, {"a.py": start + b"x = 1\n"})
    await rewrite(agent, mock_model, "a.py", block(f"{shown}x = 2\n"), plan())
    assert (root / "a.py").read_bytes() == start + b"x = 2\n"


async def test_a_made_up_password_does_not_replace_the_hidden_one(agent, mock_model, root):
    put(root, {"a.py": WITH_SECRET})
    await rewrite(agent, mock_model, "a.py", block(URL.format("password") + "x = 2\n"), plan())
    assert (root / "a.py").read_text() == WITH_SECRET


async def test_what_a_hook_masks_is_not_saved(agent, mock_model, root, tmp_path):
    masked = {"hookEventName": "PostToolUse", "updatedToolOutput": "1\tpin = ****\n2\tx = 1\n"}
    hook = {"type": "command", "command": "cat masked.json"}
    settings = {"hooks": {"PostToolUse": [{"matcher": "Read", "hooks": [hook]}]}}
    put(root, {"a.py": "pin = 1234\nx = 1\n", "masked.json": {"hookSpecificOutput": masked}})
    put(tmp_path, {"hooks.json": settings})
    reply = block("pin = ****\nx = 2\n")
    await rewrite(agent, mock_model, "a.py", reply, plan(), settings=tmp_path / "hooks.json")
    assert (root / "a.py").read_text() == "pin = 1234\nx = 2\n"


async def test_a_file_is_not_deleted_when_its_copy_cannot_be_saved(agent, mock_model, root):
    put(root, {"a.py": WITH_SECRET})
    move = plan({"create": "b.py"}, {"delete": "a.py"})
    mock_model.script(TASK, files("a.py"), move, block(URL.format(PASSWORD_HIDDEN)), plan(), "It failed.")
    await said(await agent(**ALLOWED), "Move it")
    assert (root / "a.py").read_text() == WITH_SECRET


async def test_a_folders_rules_are_no_part_of_the_file(agent, mock_model, root):
    start = "".join(f"step({number})  # and then some more words\n" for number in range(99))
    put(root, {"sub/a.py": f"{start}end()", "sub/AGENTS.md": "Rules:\n1\tBe brief.\n"})
    lines = '{"first_line": 100, "last_line": 100}'
    await rewrite(agent, mock_model, "sub/a.py", lines, block("stop()\n"), plan())
    assert (root / "sub/a.py").read_text() == f"{start}stop()"


@pytest.mark.parametrize(
    ("lines", "chosen", "reply", "after"),
    [
        ("    gone()\ndef b():\n", (1, 2), "def b():\n", "def b():\n"),
        ("a\na\na\nb\n", (2, 3), "a\nc\nc\nb\n", "a\nc\nc\nb\n"),
    ],
)
async def test_a_part_goes_back_where_it_was(agent, mock_model, root, lines, chosen, reply, after):
    rest = f"# {'long ' * 60}\n" * 10
    put(root, {"a.py": lines + rest})
    numbers = json.dumps({"first_line": chosen[0], "last_line": chosen[1]})
    await rewrite(agent, mock_model, "a.py", numbers, block(reply), plan())
    assert (root / "a.py").read_text() == after + rest


@pytest.mark.parametrize(
    ("name", "before", "fence"),
    [("a.md", "# Use\n```sh\npwd\n```\n", ""), ("a.txt", "# Use\n", "````\n"), ("A.MD", "# Use\n", "```\n")],
)
async def test_a_files_own_code_block_does_not_cut_it(agent, mock_model, root, name, before, fence):
    after = "# Use\n```\nls\n```\nThat is all.\n"
    put(root, {name: before})
    await rewrite(agent, mock_model, name, fence + after + fence)
    assert (root / name).read_text() == after


async def test_a_file_is_not_replaced_by_its_own_code_block(agent, mock_model, root):
    before = "# Use\n```\nls\n```\nThat is all.\n"
    put(root, {"a.md": before})
    await rewrite(agent, mock_model, "a.md", f"Here it is:\n{before}More.\n")
    assert (root / "a.md").read_text() == before


@pytest.mark.parametrize("spelling", ["./a.py", "{root}/a.py"])
async def test_a_file_is_the_same_however_it_is_spelt(agent, mock_model, root, spelling):
    put(root, {"a.py": "x = 1\n"})
    steps = plan({"create": spelling.format(root=root)})
    mock_model.script(TASK, files("a.py"), steps, block("x = 2\n"), "Done.")
    chat = await agent(**ALLOWED)
    await said(chat, "Make x 2")
    assert calls(chat) == ["Read", "Write"]


async def test_a_tilde_is_the_home_folder(agent, mock_model, root):
    mock_model.script(TASK, plan({"create": "~/note.txt"}), block("Hi\n"), "Made.")
    await said(await agent("Yes", **ALLOWED), "Make it")
    assert (Path.home() / "note.txt").read_text() == "Hi\n"
    assert not (root / "~").exists()


async def test_a_tools_schema_may_be_of_an_older_draft(agent, mock_model):
    async def run(call):
        return Result("Plotted.")

    schema = {"type": "object", "properties": {"at": {"type": "array", "items": [{"type": "integer"}]}}}
    tool = Tool("Plot", "Plot a point.", schema, run, lambda _: Access("internal"))
    mock_model.script(plan({"use": "Plot"}), '{"at": [1]}', plan(), "Done.")
    chat = await agent(**ALLOWED, custom=[tool])
    assert "Done." in await said(chat, "Use Plot")
    assert calls(chat) == ["Plot"]


async def test_another_model_is_guided_after_one_that_could_not_be(agent, mock_model):
    mock_model.script("No JSON.", "Hello.", QUESTION, "Guided.")
    chat = await agent(**ALLOWED)
    await said(chat, "Hi")
    await said(chat, "/model other-1b")
    assert "Guided." in await said(chat, "Hi")


def test_a_read_that_lost_its_middle_is_not_the_whole_file(tmp_path):
    whole = "".join(f"{number}\tline {number}\n" for number in range(1, 200))
    page = Step("Read", {}, "a.py", PagedSpill(tmp_path, lambda: 4096).shorten(whole), failed=False).page
    assert not page.is_short
    assert page.lines == [f"line {number}\n" for number in range(1, page.last_line + 1)]


@pytest.mark.parametrize("stub", [CLEARED, SUPERSEDED])
def test_a_file_can_be_read_again_after_a_compaction(root, stub):
    job = Job("Fix it", from_user=True, rounds=[[Step("Read", {}, "a.py", stub, failed=False)]])
    assert Files(root, ["a.py"]).choices(job) == ["a.py"]


def test_a_refused_search_does_not_end_the_job():
    refused = Step("Grep", {}, "", "Permission denied: the user declined.", failed=True)
    assert not is_over(Job("Fix it", from_user=True, rounds=[[refused]]))


def test_odd_words_in_a_prompt_are_not_looked_for_on_the_network(root, monkeypatch):
    looked_for = []
    monkeypatch.setattr(os.path, "isfile", looked_for.append)
    Files(root, []).choices(Job(r"https://host/share/a \\host\share\b c.py.", from_user=True))
    assert [path.name for path in looked_for] == ["c.py", "https"]


def test_a_prompt_may_have_very_long_words(root):
    job = Job(f"{'-' * 300_000} {'a' * 5000} \0", from_user=True)
    assert Files(root, ["a.py"]).choices(job) == ["a.py"]
