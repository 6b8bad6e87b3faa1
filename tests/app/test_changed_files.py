"""What the model is told when a file changes behind its back."""

import asyncio
import os

import pytest

from mock_model.script import call
from tests.support import KEY, put, said, told

READ = call("Read", file_path="a.txt")
SHOUT = "tr a-z A-Z < a.txt > b && mv b a.txt"


def edit(old, new):
    return call("Edit", file_path="a.txt", old_string=old, new_string=new)


async def test_a_formatter_hook_troubles_neither_the_next_edit_nor_a_rewind(agent, mock_model, root, home):
    hook = {"matcher": "Edit", "hooks": [{"type": "command", "command": SHOUT}]}
    put(home, {".claude/settings.json": {"hooks": {"PostToolUse": [hook]}}})
    put(root, {"a.txt": "one\ntwo\n"})
    mock_model.script(READ, [edit("one", "three"), edit("TWO", "four")], "done")
    chat = await agent(permission_mode="acceptEdits")
    await said(chat, "go")
    assert (root / "a.txt").read_text() == "THREE\nFOUR\n" and "-four\n+FOUR" in told(chat)
    await said(chat, "/rewind 1")
    assert (root / "a.txt").read_text() == "one\ntwo\n" and not chat.asked


async def test_the_model_is_shown_a_change_once_and_may_then_edit(agent, mock_model, root):
    put(root, {"a.txt": "one\n"})
    mock_model.script(
        READ, call("Bash", command=SHOUT), call("Glob", pattern="*"), edit("ONE", "two"), "done"
    )
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert (root / "a.txt").read_text() == "two\n"
    assert told(chat).count("has changed since you saw it") == 1 and "-one\n+ONE" in told(chat)


@pytest.mark.parametrize("change", ["large", "link", "bytes", "hook"])
async def test_a_change_that_is_not_shown_needs_a_new_read(agent, mock_model, root, home, change):
    hook = {"matcher": "Read", "hooks": [{"type": "command", "command": "true"}]}
    put(home, {".claude/settings.json": {"hooks": {"PreToolUse": [hook] * (change == "hook")}}})
    put(root, {"a.txt": "one\n", "../outside": "one\nprivate\n"})
    mock_model.script(READ, "done", edit("one", "two"), "done")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "read")
    if change != "link":
        added = {"large": b"private\n" * 5000, "bytes": b"private\xe9", "hook": b"private"}[change]
        put(root, {"a.txt": b"one\n" + added})
    else:
        (root / "a.txt").unlink()
        os.symlink(root.parent / "outside", root / "a.txt")
    await said(chat, "edit")
    assert "has changed since you saw it." in told(chat) and "private" not in told(chat)
    assert (root / "a.txt").read_bytes().startswith(b"one")


async def test_a_change_made_while_the_model_thinks_is_not_overwritten(agent, mock_model, root):
    def meanwhile(_):
        put(root, {"a.txt": "mine\n"})
        return call("Write", file_path="a.txt", content="theirs\n")

    put(root, {"a.txt": "one\n"})
    mock_model.script(READ, meanwhile, "done")
    await said(await agent(permission_mode="acceptEdits"), "go")
    assert (root / "a.txt").read_text() == "mine\n"


async def test_neither_a_change_nor_an_interrupted_command_gives_a_key_away(
    agent, mock_model, root, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    put(root, {"a.txt": "one\n", "key": f"it is {KEY}\n"})
    mock_model.script(READ, call("Bash", command="tee a.txt < key; sleep 600"), "done")
    chat = await agent(permission_mode="bypassPermissions")
    run = asyncio.create_task(said(chat, "go"))
    while not chat.printing():
        await asyncio.sleep(0.02)
    run.cancel()
    await asyncio.wait([run])
    await said(chat, "What happened?")
    assert "printed:\nit is [provider key" in told(chat) and "+it is [provider key" in told(chat)
    assert KEY not in told(chat) and not chat.printing()


async def test_a_small_window_gets_a_shorter_page_and_not_one_with_a_hole(agent, mock_model, root):
    put(root, {"a.txt": "some words\n" * 1900})
    mock_model.script(READ, "done")
    chat = await agent(context_window=30_000)
    await said(chat, "go")
    assert f"offset={told(chat).count('some words') + 1}." in told(chat) and "not shown" not in told(chat)
