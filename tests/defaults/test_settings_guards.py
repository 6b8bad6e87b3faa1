"""Managed restrictions, rules that arrive mid-session, and files as PowerShell saves them."""

import json
import sys

import pytest

from minicoder.full.config.locations import MANAGED
from tests.support import put, said

SETTINGS = ".claude/settings.json"
MAIN = "managed-settings.json"


@pytest.fixture
def managed(tmp_path, monkeypatch):
    monkeypatch.setitem(MANAGED, sys.platform, str(tmp_path / "managed"))
    return tmp_path / "managed"


def rules(**kinds):
    return {"permissions": kinds}


def touching(name):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {name}"}]}]}}


def servers(*names):
    return {"mcpServers": {name: {"command": "true", "args": [name]} for name in names}}


def started(chat):
    return [link.server.name for link in chat.project.servers.links]


async def write(chat, name="a.txt"):
    return await chat.conversation.use("Write", file_path=name, content="x")


async def test_the_drop_in_folder_is_managed_too(agent, managed):
    drop_ins = {
        "1.json": rules(deny=["Edit(a.txt)"]),
        "2.json": {"model": "opus"},
        ".3.json": "{",
        "4.bak": "{",
    }
    put(managed / "managed-settings.d", drop_ins)
    put(managed, {MAIN: {"model": "haiku"}})
    chat = await agent(permission_mode="bypassPermissions")
    assert "deny rule" in (await write(chat)).text and chat.status().model == "claude-opus-5-6"


async def test_only_managed_rules_grant_and_all_still_deny(agent, managed, root, home):
    put(managed, {MAIN: {"allowManagedPermissionRulesOnly": True, **rules(allow=["Edit(*.md)"])}})
    put(home, {SETTINGS: rules(allow=["Write"], deny=["Edit(b.md)"])})
    put(home, {".claude/commands/go.md": "---\nallowed-tools: Bash\n---\n!`touch a.txt`"})
    chat = await agent(allowed_tools=["Write"])
    assert "nobody approved" in (await write(chat)).text and "nobody approved" in await said(chat, "/go")
    assert all("Always" not in question.options for question in chat.asked)
    assert not (await write(chat, "a.md")).is_error
    assert "deny rule" in (await write(chat, "b.md")).text


@pytest.mark.parametrize(
    ("theirs", "ours", "ran"),
    [
        ({}, {}, {"managed", "user"}),
        ({}, {"disableAllHooks": True}, {"managed"}),
        ({}, {"allowManagedHooksOnly": True}, {"managed", "user"}),
        ({"allowManagedHooksOnly": True}, {}, {"managed"}),
        ({"disableAllHooks": True}, {"disableAllHooks": False}, set()),
    ],
)
async def test_whose_hooks_run(agent, managed, root, home, theirs, ours, ran):
    put(managed, {MAIN: touching("managed") | theirs})
    put(home, {SETTINGS: touching("user") | ours})
    await agent()
    assert {path.name for path in root.iterdir()} == ran


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ({"deniedMcpServers": [{"serverName": "a"}]}, ["b"]),
        ({"allowedMcpServers": [{"serverName": "a"}]}, ["a", "b"]),
        ({"allowedMcpServers": [{"serverCommand": ["true", "a"]}]}, ["a"]),
        ({"allowedMcpServers": [], "allowManagedMcpServersOnly": True}, []),
    ],
)
async def test_which_servers_start(agent, managed, home, theirs, expected):
    put(managed, {MAIN: theirs})
    put(home, {".claude.json": servers("a", "b")})
    if "allowedMcpServers" in theirs:
        put(home, {SETTINGS: {"allowedMcpServers": [{"serverName": "b"}]}})
    assert started(await agent()) == expected


async def test_a_managed_list_of_servers_is_the_only_one(agent, managed, home):
    put(managed, {"managed-mcp.json": servers("theirs")})
    put(home, {".claude.json": servers("ours")})
    assert started(await agent()) == ["theirs"]


@pytest.mark.parametrize(
    "theirs",
    [{"availableModels": ["haiku"]}, {"strictPluginOnlyCustomization": True}, {"disableAutoMode": "disable"}],
)
async def test_a_restriction_that_would_be_broken_stops_the_start(agent, managed, theirs):
    put(managed, {MAIN: theirs})
    with pytest.raises(ValueError, match=next(iter(theirs))):
        await agent(permission_mode="auto")


async def test_skills_can_be_kept_from_the_shell(agent, managed, home):
    put(managed, {MAIN: {"disableSkillShellExecution": True}})
    put(home, {".claude/commands/go.md": "!`ls`"})
    assert "disableSkillShellExecution" in await said(await agent(), "/go")


async def test_a_web_hook_that_may_not_post_holds_back_its_call(agent, mock_model, managed, home):
    put(managed, {MAIN: {"allowedHttpHookUrls": []}})
    put(home, {SETTINGS: {"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": mock_model.url}]}]}}})
    assert "allowedHttpHookUrls" in (await write(await agent(allowed_tools=["Write"]))).text


async def test_a_sandbox_that_cannot_hide_a_path_runs_no_commands(agent, home, monkeypatch):
    async def sandbox(*_):
        return []

    monkeypatch.setattr("minicoder.full.app.project.sandbox", sandbox)
    put(home, {SETTINGS: {"sandbox": {"enabled": True, "filesystem": {"denyRead": ["~/taxes"]}}}})
    assert "no tool named Bash" in (await (await agent()).conversation.use("Bash", command="ls")).text


@pytest.mark.parametrize("place", ["user", "project", "local", "managed"])
async def test_a_rule_added_mid_session_applies_to_the_next_call(agent, managed, root, home, place):
    folder, name = {
        "user": (home, SETTINGS),
        "project": (root, SETTINGS),
        "local": (root, ".claude/settings.local.json"),
        "managed": (managed, "managed-settings.d/new.json"),
    }[place]
    chat = await agent(allowed_tools=["Write"])
    assert not (await write(chat, "first.txt")).is_error
    put(folder, {name: rules(deny=["Edit(a.txt)"], ask=["Edit(b.txt)"], allow=["Bash"])})
    assert "deny rule" in (await write(chat)).text
    assert "ask rule" in (await write(chat, "b.txt")).text
    assert (await chat.conversation.use("Bash", command="python -c pass")).refused


@pytest.mark.parametrize("later", ["{ broken", "", "{}"])
async def test_a_spoilt_file_drops_no_rule_and_hides_no_other(agent, root, home, later):
    put(home, {SETTINGS: rules(deny=["Edit(a.txt)"])})
    chat = await agent(allowed_tools=["Write"])
    put(home, {SETTINGS: later})
    put(root, {SETTINGS: rules(deny=["Edit(b.txt)"])})
    for name in ("a.txt", "b.txt"):
        assert "deny rule" in (await write(chat, name)).text
    assert len(chat.shown) == 2  # each file is read, and reported, once


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig"])
async def test_files_saved_by_powershell(agent, root, home, encoding):
    def saved(content):
        return (
            (json.dumps(content, ensure_ascii=False, indent=2) + "\n").replace("\n", "\r\n").encode(encoding)
        )

    put(root, {SETTINGS: saved(rules(deny=["Edit(déjà.txt)"])), ".mcp.json": saved(servers("é"))})
    put(home, {".claude.json": saved(servers("mine"))})
    chat = await agent("Yes")
    assert "MCP server é" in chat.asked[0].detail and started(chat) == ["mine", "é"]
    assert "deny rule" in (await write(chat, "déjà.txt")).text
