"""Features that are each tested alone, used together."""

import base64
import json
import shutil
import subprocess
import sys

import pytest

from minicoder.chat import open_chat
from minicoder.events import Reply, Stopped
from minicoder.options import Options
from mock_model.script import call
from tests.mcp.peers import picture
from tests.support import put, said

CONFINES = (
    shutil.which("bwrap")
    and not subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode
)
CHILD = call("Agent", description="d", prompt="p")
WRITE = call("Write", file_path="a.txt", content="x")
SERVER = """
from mcp.server import MCPServer

server = MCPServer("big")
for name in ["shout", *"abcdefghijklmnopqrst"]:
    server.tool(name=name, description="Shout. " * 100)(lambda words: words.upper())
server.prompt(name="greet")(lambda who: f"Say hello to {who}")
server.run()
"""


def hooks(event, **action):
    return {".claude/settings.json": {"hooks": {event: [{"hooks": [action]}]}}}


def accepted(mock_model):
    return all(each.status == 200 for each in mock_model.exchanges)


@pytest.mark.skipif(not CONFINES, reason="needs bubblewrap")
async def test_the_sandbox_holds_for_background_commands_and_children(agent, mock_model, root):
    def touch(name, **more):
        return call("Bash", command=f"touch {name} ../{name}", **more)

    background = [touch("back", run_in_background=True), call("TaskOutput", task_id="t1", wait=60)]
    mock_model.script(touch("front"), *background, CHILD, touch("child"), "report", "done")
    await said(await agent(sandbox=True, permission_mode="bypassPermissions"), "go")
    assert {path.name for path in root.iterdir()} == {"front", "back", "child"}
    assert list(root.parent.iterdir()) == [root]


@pytest.mark.parametrize("kind", ["prompt", "agent", "http"])
async def test_each_kind_of_hook_can_refuse_a_childs_call(agent, mock_model, root, home, site, kind):
    put(home, hooks("PreToolUse", type=kind, prompt="Check it", url=site.url, **{"if": "Edit(a.txt)"}))
    no = '{"ok": false, "reason": "the model objects"}'
    judging = {"prompt": [no], "agent": [call("Glob", pattern="*"), no], "http": []}[kind]
    mock_model.script(CHILD, WRITE, *judging, "report", "done")
    await said(await agent(permission_mode="acceptEdits"), "go")
    assert not (root / "a.txt").exists() and b"objects" in mock_model.exchanges[-2].raw


async def test_a_large_mcp_server_serves_children_and_commands_but_not_plan_mode(agent, mock_model, root):
    servers = {"mcpServers": {"big": {"command": sys.executable, "args": ["server.py"]}}}
    put(root, {"server.py": SERVER, "servers.json": servers})
    shout = call("ToolCall", name="mcp__big__shout", arguments={"words": "hey"})
    mock_model.script(
        CHILD, call("ToolSearch", query="shout"), shout, "report", "done", shout, "done", "hello"
    )
    chat = await agent(mcp_config=[root / "servers.json"], allowed_tools=["mcp__big"])
    await said(chat, "go")
    assert b"Shout. Shout." not in mock_model.exchanges[0].raw and b"HEY" in mock_model.exchanges[3].raw
    await said(chat, "/plan go")
    assert [each["tool_name"] for each in chat.project.audit.denials] == ["mcp__big__shout"]
    await said(chat, "/mcp__big__greet Ann")
    assert b"Say hello to Ann" in mock_model.exchanges[-1].raw and accepted(mock_model)


@pytest.mark.parametrize("protocol", ["messages", "responses", "chat"])
async def test_a_picture_arrives_by_mention_and_by_read(agent, mock_model, root, protocol):
    data = picture()["data"]
    put(root, {"a.png": base64.b64decode(data)})
    mock_model.script(call("Read", file_path="a.png"), "red")
    await said(await agent(protocol=protocol), "Look at @a.png")
    assert [each.raw.count(data.encode()) for each in mock_model.exchanges] == [1, 2] and accepted(mock_model)


async def test_the_mock_carries_out_a_skill_that_has_a_folder(agent, root):
    put(root, {".claude/skills/release/SKILL.md": 'Create VERSION.txt with "$0".'})
    await said(await agent(permission_mode="acceptEdits"), "/release 1.2")
    assert (root / "VERSION.txt").read_text().strip() == "1.2"


async def test_a_forked_skill_meets_the_prompt_hooks_and_can_be_rewound(agent, mock_model, root, home):
    put(home, hooks("UserPromptSubmit", type="command", command="grep -q hush && exit 2 || true"))
    put(root, {".claude/skills/make/SKILL.md": "---\ncontext: fork\nmodel: inherit\n---\nMake it."})
    mock_model.script(WRITE, "made")
    chat = await agent(permission_mode="acceptEdits")
    assert "held back" in await said(chat, "/make hush") and not mock_model.exchanges
    assert (
        await said(chat, "/make") == "made" and mock_model.exchanges[0].body["model"] == chat.status().model
    )
    await said(chat, "/rewind 1")
    assert not (root / "a.txt").exists()


async def test_a_rewind_reaches_past_two_summaries_a_new_model_and_a_resume(agent, mock_model, root, home):
    put(home, hooks("SessionStart", type="command", command="echo opening words"))
    chat = await agent(permission_mode="acceptEdits")
    await said(chat, 'Create a.txt with "zebra"')
    for _ in range(2):
        for n in range(4):
            await said(chat, f"{n} " * 900)
        assert "Compacted" in await said(chat, "/compact")
    assert "200,000" in await said(chat, "/model claude-haiku-4-5") and chat.status().window == 200_000
    first = chat.conversation.path.stem
    assert "already" in await said(chat, f"/resume {first}")
    for line in ("/clear", f"/resume {first}", "Hello", "/rewind 2", "Hello"):
        await said(chat, line)
    assert b"<summary>" not in mock_model.exchanges[-1].raw and (root / "a.txt").exists()
    for line in ("/rewind 1", "Hello"):
        await said(chat, line)
    request = mock_model.exchanges[-1].raw
    assert b"zebra" not in request and request.count(b"opening words") == 1
    assert accepted(mock_model) and not (root / "a.txt").exists()


async def test_clear_ends_a_background_task_and_says_so(agent, mock_model):
    mock_model.script(call("Bash", command="sleep 600", run_in_background=True), "started")
    await said(chat := await agent(), "go")
    await said(chat, "/clear")
    assert "t1 killed" in chat.shown[-1].text


async def test_with_nobody_to_follow_up_a_background_agent_is_waited_for(mock_model, root):
    job = {"description": "d", "prompt": "Run `until [ -e go ]; do sleep 0.01; done; touch done`"}
    async with open_chat(Options(root, permission_mode="bypassPermissions")) as chat:
        async for event in chat.send(f"Use Agent with {json.dumps(job | {'run_in_background': True})}"):
            if isinstance(event, Reply) and event.stop_reason == "end_turn":
                (root / "go").touch()
    assert event == Stopped("finished") and (root / "done").exists()
    assert b"t1 completed" in mock_model.exchanges[-1].raw
