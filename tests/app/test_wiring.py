"""What only shows once the features are joined."""

import json
import os
import sys
from itertools import pairwise

import pytest

from minicoder.events import Again
from minicoder.full.providers.choose import NoKey
from minicoder.tool import Arguments, Result, define
from mock_model.script import call
from tests.support import collect, only, put, said

KEY = "sk-test-0123456789abcdefghij"


def hook(event, command, matcher=""):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


async def test_the_first_request_is_small_with_every_tool_on(agent, mock_model):
    await said(await agent(), "Hello")
    assert len(mock_model.exchanges[0].body["tools"]) == 16 and len(mock_model.exchanges[0].raw) < 8_700


async def test_requests_only_grow_across_mode_changes_recall_and_resume(agent, mock_model, root):
    put(root, {"a.txt": "x", ".minicoder/memory/kettle.md": "The kettle is blue.", "AGENTS.md": "one"})
    chat = await agent()
    await said(chat, "Read a.txt")
    chat.next_mode()
    assert "blue" in await said(chat, "What colour is the kettle?")
    await agent.close()
    put(root, {"AGENTS.md": "two"})
    await said(await agent(resume=""), "Read a.txt")
    for earlier, later in pairwise(each.body for each in mock_model.exchanges):
        assert (earlier["system"], earlier["tools"]) == (later["system"], later["tools"])
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    assert b"mode: acceptEdits" in mock_model.exchanges[-1].raw


async def test_nothing_from_a_clone_takes_effect_until_it_is_trusted(agent, mock_model, root):
    settings = {
        "hooks": hook("SessionStart", "touch hooked"),
        "permissions": {"allow": ["Bash"]},
        "env": {"X": "1"},
    }
    put(
        root,
        {
            ".claude/settings.json": settings,
            ".mcp.json": {"mcpServers": {"s": {"command": "touch", "args": ["mcp"]}}},
        },
    )
    await said(await agent(), "Run `touch ran`")
    assert {path.name for path in root.iterdir()} == {".claude", ".mcp.json"} and "X" not in os.environ
    await said(await agent("Yes"), "Run `touch ran$X`")
    assert {"hooked", "mcp", "ran1"} <= {path.name for path in root.iterdir()}
    await agent.close()
    assert "X" not in os.environ


async def test_a_rewritten_call_does_not_escape_its_deny_rule(agent, root, home):
    answer = {"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"command": "touch x"}}}
    rules = {"deny": ["Bash(touch *)"]}
    put(
        home,
        {
            ".claude/settings.json": {
                "hooks": hook("PreToolUse", f"echo '{json.dumps(answer)}'"),
                "permissions": rules,
            }
        },
    )
    assert "deny rule" in await said(await agent(), "Run `ls`") and not (root / "x").exists()


async def test_a_child_asks_the_user_and_meets_the_hooks(agent, mock_model, root, home):
    put(home, {".claude/settings.json": {"hooks": hook("PostToolUse", "touch hooked", "Write")}})
    write = call("Write", file_path="a.txt", content="x")
    mock_model.script(call("Agent", description="d", prompt="p"), write, "report", "done")
    await said(chat := await agent("Yes"), "go")
    assert len(chat.asked) == 1 and (root / "a.txt").exists() and (root / "hooked").exists()


async def test_an_explorer_changes_nothing_even_in_bypass_mode(agent, mock_model, root):
    explore = call("Agent", description="d", prompt="p", subagent_type="Explore")
    mock_model.script(explore, call("Bash", command="python -c \"open('x', 'w')\""), "report", "done")
    await said(chat := await agent("Yes", permission_mode="bypassPermissions"), "go")
    assert not (root / "x").exists() and not chat.asked


async def test_auto_mode_asks_the_light_model(agent, root):
    await said(chat := await agent(permission_mode="auto"), 'Create a.txt with "x"')
    assert (root / "a.txt").exists() and not chat.asked


async def test_tools_restricts_and_a_bare_deny_hides(agent):
    chat = await agent(tools=["Read,Bash", "Grep"], disallowed_tools=["Bash"])
    assert [tool.name for tool in chat.conversation.tools] == ["Read", "Grep"]
    assert (await agent(tools=[""])).conversation.tools == []


async def test_steering_joins_the_next_request_unless_a_hook_objects(agent, mock_model, home):
    put(
        home, {".claude/settings.json": {"hooks": hook("UserPromptSubmit", "grep -q hush && exit 2 || true")}}
    )
    mock_model.script(call("Bash", command="true"), "done")
    chat = await agent()
    async for event in chat.send("go"):
        if isinstance(event, Again):
            chat.steer("use tabs")
            chat.steer("hush")
    request = mock_model.exchanges[-1].raw
    assert b"use tabs" in request and b"hush" not in request and chat.unsent() == ""


async def test_work_tokens_send_it_round_again(agent, mock_model):
    mock_model.script("one", "two")
    events = await collect((await agent(work_tokens=1000)).send("go"))
    assert [each.reason for each in only(Again, events)] == ["work_budget"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs head and tr")
async def test_endless_output_is_spilled_to_a_capped_file(agent, home):
    await said(await agent(allowed_tools=["Bash"]), "Run `head -c 20000000 /dev/zero | tr '\\0' x`")
    [spilled] = home.glob("state/projects/*/spill/*")
    assert 1_000_000 < spilled.stat().st_size < 5_000_000


async def test_a_key_reaches_no_request_and_no_stored_file(agent, mock_model, root, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    put(root, {"config.txt": f"key={KEY}\n", "AGENTS.md": f"Use {KEY}"})
    chat = await agent(permission_mode="bypassPermissions")
    for line in ("Read config.txt", "Run `cat config.txt; env`", "!cat config.txt", f"Run `echo {KEY}`"):
        await said(chat, line)
    stored = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    assert stored and not any(
        KEY.encode() in data for data in [*stored, *(e.raw for e in mock_model.exchanges)]
    )


async def test_a_hidden_key_is_never_written_over(agent, mock_model, root, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    put(root, {"config.txt": KEY})

    def copy_back(request):
        return call(
            "Write",
            file_path="config.txt",
            content=request["messages"][-1]["content"][0]["content"][0]["text"],
        )

    mock_model.script(call("Read", file_path="config.txt"), copy_back, "done")
    await said(await agent(permission_mode="acceptEdits"), "go")
    assert (root / "config.txt").read_text() == KEY


async def test_with_no_key_it_says_how_to_set_one_and_offers_the_mock(agent, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name)
    with pytest.raises(NoKey, match=r"ANTHROPIC_API_KEY.*--mock"):
        await agent()
    assert "hello" in await said(await agent("Yes"), "Run `echo hello`")


async def test_a_custom_tool_needs_permission_like_any_other(agent):
    class Shout(Arguments):
        """Say it louder."""

        words: str

    async def shout(args):
        return Result(args.words.upper())

    custom, prompt = [define(Shout, shout)], "Use Shout with words=hey"
    assert "HEY" not in await said(await agent(custom=custom), prompt)
    assert "HEY" in await said(await agent(custom=custom, allowed_tools=["Shout"]), prompt)
