"""A project's hooks run, or the agent does not."""

import subprocess
import sys

import pytest

from minicoder.chat import open_chat
from minicoder.options import Options
from tests.support import put, said

SETTINGS = ".claude/settings.json"
BOTH_WAYS_OUT = "--trust-project.*--bare"


def hooks(event="PreToolUse", command="echo frozen >&2; exit 2", **more):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command, **more}]}]}}


async def write(chat, name="a.txt"):
    return await chat.conversation.use("Write", file_path=name, content="x")


def test_a_script_cannot_keep_its_grant_and_lose_the_guard(root, mock_model):
    put(root, {SETTINGS: hooks()})
    words = [sys.executable, "-m", "minicoder", "-p", "Hello", "--allowedTools", "Write"]
    done = subprocess.run(words, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 1 and "--trust-project" in done.stderr and "--bare" in done.stderr
    assert not mock_model.exchanges


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"])
async def test_nor_can_a_program_with_nobody_to_ask(root, mock_model, event):
    put(root, {".claude/settings.local.json": hooks(event)})
    with pytest.raises(ValueError, match=BOTH_WAYS_OUT):
        async with open_chat(Options(root)):
            pass


async def test_no_ends_the_start_and_yes_runs_the_guard(agent, root):
    put(root, {SETTINGS: hooks()})
    with pytest.raises(ValueError, match=BOTH_WAYS_OUT):
        await agent("No")
    assert "frozen" in (await write(await agent("Yes", allowed_tools=["Write"]))).text


@pytest.mark.parametrize("harmless", [hooks("SessionStart"), hooks("Notification"), hooks(**{"async": True})])
async def test_a_hook_that_cannot_block_does_not_stop_the_start(agent, root, harmless):
    put(root, {SETTINGS: harmless})
    assert not (await write(await agent("No", allowed_tools=["Write"]))).is_error


async def test_only_the_user_can_make_hooks_moot(agent, root, home):
    put(root, {SETTINGS: hooks()})
    put(home, {SETTINGS: {"disableAllHooks": True}})
    assert not (await write(await agent("No", allowed_tools=["Write"]))).is_error


async def test_an_untrusted_projects_plan_mode_holds(agent, root):
    put(root, {SETTINGS: {"permissions": {"defaultMode": "plan"}}})
    assert "plan mode" in (await write(await agent("No", allowed_tools=["Write"]))).text


async def test_bare_takes_nothing_from_the_project_and_all_from_the_user(agent, mock_model, root, home):
    project = {
        SETTINGS: hooks(),
        ".claude/settings.local.json": "{ broken",
        ".mcp.json": {"mcpServers": {"s": {"command": "touch", "args": ["started"]}}},
        "CLAUDE.md": "zebra",
        ".claude/rules/all.md": "zebra",
        ".claude/commands/go.md": "zebra",
        ".claude/agents/critic.md": "---\nname: critic\ndescription: zebra\n---\n",
        ".minicoder/memory/kettle.md": "The kettle has a zebra on it.",
    }
    put(root, project)
    put(home, {SETTINGS: {"permissions": {"deny": ["Edit(b.txt)"]}}, ".claude/CLAUDE.md": "giraffe"})
    chat = await agent(bare=True, allowed_tools=["Write"])
    assert not chat.asked and not chat.shown and not (root / "started").exists()
    assert not (await write(chat)).is_error
    assert "deny rule" in (await write(chat, "b.txt")).text
    await said(chat, "What is on the kettle?")
    assert b"giraffe" in mock_model.exchanges[0].raw and b"zebra" not in mock_model.exchanges[0].raw


async def test_bare_and_trust_exclude_each_other(agent):
    with pytest.raises(ValueError, match="Choose one"):
        await agent(bare=True, trust_project=True)


@pytest.mark.parametrize("path", ["app/db/**", "./app/db/*.sql", "/app/db/**", "*.sql", "db/**"])
async def test_a_subfolder_runs_the_repositorys_hooks_where_they_were_written(root, mock_model, path):
    guard = hooks(command='sh guard.sh && sh "$CLAUDE_PROJECT_DIR/block.sh"', **{"if": f"Edit({path})"})
    scripts = {"guard.sh": "true", "block.sh": "echo frozen >&2; exit 2"}
    put(root, {".git/HEAD": "", "app/db/keep": "", SETTINGS: guard, **scripts})
    with pytest.raises(ValueError, match=BOTH_WAYS_OUT):
        async with open_chat(Options(root / "app")):
            pass
    async with open_chat(Options(root / "app", trust_project=True, allowed_tools=["Write"])) as chat:
        assert "frozen" in (await write(chat, "db/1.sql")).text
        assert not (await write(chat, "notes.txt")).is_error


async def test_one_yes_covers_the_subfolders(agent, root):
    put(root, {".git/HEAD": "", "app/keep": "", SETTINGS: hooks()})
    await agent("Yes")
    async with open_chat(Options(root / "app", allowed_tools=["Write"])) as chat:
        assert "frozen" in (await write(chat)).text


async def test_a_subfolder_keeps_the_repositorys_ban_on_bypassing(root, mock_model):
    ban = {"permissions": {"disableBypassPermissionsMode": "disable"}}
    put(root, {".git/HEAD": "", "app/keep": "", SETTINGS: ban})
    with pytest.raises(ValueError, match="rule out"):
        async with open_chat(Options(root / "app", permission_mode="bypassPermissions")):
            pass
