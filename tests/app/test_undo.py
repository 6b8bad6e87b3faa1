"""What /rewind does about commands and notes."""

import os

import pytest

from mock_model.script import call
from tests.support import KEY, put, said, told


async def test_rewind_brings_a_forgotten_note_back(agent, mock_model):
    mock_model.script(call("Memory", name="deploy", action="forget"), "done")
    chat = await agent()
    put(chat.project.notes.folders["project"], {"deploy.md": "On Fridays.\n"})
    await said(chat, "go")
    assert "Restored" in await said(chat, "/rewind 1")
    assert (chat.project.notes.folders["project"] / "deploy.md").read_text() == "On Fridays.\n"


async def test_the_model_hears_what_a_rewind_left(agent, mock_model):
    mock_model.script(call("Bash", command="touch made"), call("Bash", command="mkdir new"), "done", "oh")
    chat = await agent(permission_mode="acceptEdits")
    for line in ("go", "/rewind 1", "again"):
        await said(chat, line)
    assert "not undone:\n  Bash(mkdir new)\n" in told(chat)


@pytest.mark.parametrize(
    "line",
    [
        "rm a.txt",
        "mv a.txt b.txt",
        "sed -i 's/\\bone\\b/two/' a.txt && cp a.txt b.txt",
        "cat >> a.txt <<'EOF'\ntwo\nEOF",
        "mkdir new && echo two > a.txt",
    ],
)
async def test_rewind_undoes_what_a_command_did_to_the_files_that_it_named(agent, mock_model, root, line):
    put(root, {"a.txt": "one\n"})
    (root / "a.txt").chmod(0o750)
    before = (root / "a.txt").stat().st_mode
    mock_model.script(call("Bash", command=line), "done")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert "Restored" in await said(chat, "/rewind 1") and not chat.asked
    assert (root / "a.txt").read_text() == "one\n" and (root / "a.txt").stat().st_mode == before
    assert not (root / "b.txt").exists()


@pytest.mark.parametrize("source", ["a.txt", "$(echo c.txt)", "../d.txt", "--backup c.txt b.txt && touch"])
async def test_rewind_leaves_a_move_that_it_could_not_save(agent, mock_model, root, monkeypatch, source):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    put(root, {"a.txt": KEY, "c.txt": "c", "../d.txt": "d"})
    mock_model.script(call("Bash", command=f"mv {source} b.txt"), "done")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert "Bash(mv " in await said(chat, "/rewind 1") and (root / "b.txt").exists()


async def test_both_ends_of_a_move_are_left_together(agent, mock_model, root):
    put(root, {"a.txt": "one"})
    mock_model.script(call("Bash", command="mv a.txt b.txt"), "done")
    chat = await agent("Leave", permission_mode="acceptEdits")
    await said(chat, "go")
    put(root, {"a.txt": "mine"})
    await said(chat, "/rewind 1")
    assert [(root / name).read_text() for name in ("a.txt", "b.txt")] == ["mine", "one"]


@pytest.mark.skipif(os.name == "nt", reason="modes")
async def test_a_private_file_that_was_replaced_comes_back_private(agent, mock_model, root):
    put(root, {"a.txt": "public", "b.txt": "private"})
    (root / "a.txt").chmod(0o644)
    (root / "b.txt").chmod(0o600)
    mock_model.script(call("Bash", command="mv a.txt b.txt"), "done")
    chat = await agent(permission_mode="acceptEdits")
    await said(chat, "go")
    assert "not undone" not in await said(chat, "/rewind 1")
    assert (root / "b.txt").read_text() == "private" and (root / "b.txt").stat().st_mode & 0o777 == 0o600
