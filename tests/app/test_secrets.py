"""No provider key is stored or sent, and what is stored is for its owner's eyes."""

import sys

import pytest

from minicoder.full.terminal.completion import PrivateHistory
from mock_model.script import call
from tests.support import put, said

KEY = "sk-test-0123456789abcdefghij"


@pytest.fixture
async def used(agent, mock_model, root, home, monkeypatch):
    """The agent has met the key in every way that it can."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    (home / "state").mkdir(mode=0o755)
    quote = [{"hooks": [{"type": "command", "command": "cat config.py"}]}]
    objection = [{"matcher": "Edit", "hooks": [{"type": "command", "command": "cat config.py >&2; exit 2"}]}]
    hooks = {"SessionStart": quote, "UserPromptSubmit": quote, "PostToolUse": objection}
    put(home, {".claude/settings.json": {"hooks": hooks}})
    put(root, {"config.py": f"kettle = '{KEY}'\nsize = 1\n", ".minicoder/memory/kettle.md": f"kettle {KEY}"})
    put(
        root,
        {
            ".claude/commands/in.md": f"{KEY} !`echo $0`",
            ".claude/commands/out.md": "---\ncontext: fork\n---\n" + KEY,
        },
    )
    mock_model.script(
        call("Read", file_path="config.py"),
        call("Edit", file_path="config.py", old_string="size = 1", new_string="size = 2"),
        call("SearchCode", query="kettle"),
        call("Bash", command="env; yes $(cat config.py) | head -3000"),
        call("Memory", action="save", scope="user", name="tea", text="Green."),
        *["done"] * 3,
    )
    chat = await agent(permission_mode="bypassPermissions")
    for line in (f"kettle {KEY}", f"/in {KEY}", f"/out {KEY}", "/export out.md"):
        await said(chat, line)
    PrivateHistory(chat.project.state / "history").store_string(f"use {KEY}")
    return chat


async def test_a_key_is_in_nothing_that_is_stored_or_sent(used, mock_model, root, home):
    stored = [root / "out.md", *(path for path in (home / "state").rglob("*") if path.is_file())]
    assert {"code.db", "notes.db", "audit.log", "log.jsonl", "history"} <= {path.name for path in stored}
    assert [path for path in stored if KEY.encode() in path.read_bytes()] == []
    assert all(each.status == 200 and KEY.encode() not in each.raw for each in mock_model.exchanges)
    assert "Edit(" in await said(used, "/rewind 1") and KEY in (root / "config.py").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
async def test_each_stored_file_or_a_folder_above_it_shuts_others_out(used, root, home):
    stored = [path for path in (home / "state").rglob("*") if path.is_file()]
    assert home / "state/memory/tea.md" in stored and not (root / "out.md").stat().st_mode & 0o077
    for path in stored:
        way = [each for each in (path, *path.parents) if home / "state" in each.parents]
        assert any(not each.stat().st_mode & 0o077 for each in way), path
