"""What a hook or a skill asks for is done, or what it guards is held back."""

import json
import os
import shutil

import pytest

from minicoder.full.hooks.command import command_runner
from minicoder.full.hooks.section import Action
from mock_model.script import call
from tests.support import put, said, told

SETTINGS = ".claude/settings.json"
SKILL = ".claude/skills/careful/SKILL.md"
FREEZE = {"type": "command", "command": "echo frozen >&2; exit 2"}
GUARD = {"PreToolUse": [{"matcher": "Write", "hooks": [FREEZE]}]}


def hooks(event, *actions):
    return {"hooks": {event: [{"hooks": list(actions)}]}}


def replacing(output, key="updatedToolOutput"):
    return {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': {key: output}})}'"}


def skill(header, body="Take care."):
    return f"---\n{header}\n---\n{body}"


async def write(chat, name="a.txt"):
    return await chat.conversation.use("Write", file_path=name, content="x")


@pytest.mark.parametrize(
    ("actions", "seen"),
    [
        ([replacing("blanked")], "blanked"),
        ([replacing({"stdout": "blanked", "stderr": ""})], "blanked"),
        ([replacing([{"type": "text", "text": "blanked"}], "updatedMCPToolOutput")], "blanked"),
        ([replacing("")], "(no output)"),
        ([replacing("hunter2 and x"), replacing("y and hunter2")], "withheld"),
        ([{"type": "mcp_tool"}], "withheld"),
    ],
)
async def test_the_model_gets_only_the_replaced_output(agent, mock_model, root, home, actions, seen):
    put(root, {"a.txt": "hunter2"})
    put(home, {SETTINGS: hooks("PostToolUse", *actions)})
    mock_model.script(call("Read", file_path="a.txt"), "done", "done")
    await said(chat := await agent(), "go")
    put(root, {"a.txt": "hunter2, and then more"})
    await said(chat, "again")
    assert seen in told(chat) and "hunter2" not in told(chat)


async def test_a_hook_of_an_unknown_type_holds_back_its_call(agent, root, home):
    put(home, {SETTINGS: hooks("PreToolUse", {"type": "mcp_tool"})})
    assert "mcp_tool" in (await write(await agent(allowed_tools=["Write"]))).text
    assert not (root / "a.txt").exists()


@pytest.mark.parametrize(("event", "requests"), [("UserPromptSubmit", 0), ("Stop", 1)])
async def test_or_its_prompt_or_its_finish(agent, mock_model, home, event, requests):
    put(home, {SETTINGS: hooks(event, {"type": "mcp_tool"})})
    assert "no hooks of type mcp_tool" in await said(await agent(), "Hello")
    assert len(mock_model.exchanges) == requests


async def test_hooks_for_an_unknown_event_are_named(agent, home):
    put(home, {SETTINGS: hooks("ConfigChange", FREEZE)})
    assert "ConfigChange never run" in (await agent()).shown[0].text


async def test_disallowed_tools_hold_until_the_next_prompt(agent, mock_model, root):
    put(root, {SKILL: skill("disallowed-tools: Write, Bash(touch *)")})
    attempts = [call("Write", file_path="a.txt", content="x"), call("Bash", command="touch a.txt")]
    mock_model.script(call("Skill", skill="careful"), *attempts, "done", attempts[0], "done")
    await said(chat := await agent(permission_mode="bypassPermissions"), "go")
    assert told(chat).count("deny rule") == 2 and not (root / "a.txt").exists()
    await said(chat, "now write it")
    assert (root / "a.txt").exists()


async def test_a_skills_hooks_last_for_the_conversation(agent, home):
    put(home, {SKILL: skill(f"hooks: {json.dumps(GUARD)}")})
    chat = await agent(allowed_tools=["Write"])
    assert not (await write(chat, "before.txt")).is_error
    await said(chat, "/careful")
    await said(chat, "/careful")
    assert (await said(chat, "/hooks")).count("frozen") == 1
    for fork in (False, True):
        await agent.close()
        chat = await agent(allowed_tools=["Write"], resume="", fork_session=fork)
        assert "frozen" in (await write(chat)).text
    await said(chat, "/clear")
    assert not (await write(chat)).is_error


@pytest.mark.parametrize("limit", [f"hooks: {json.dumps(GUARD)}", "disallowedTools: Edit(a.txt)"])
async def test_a_forks_limits_end_with_it(agent, mock_model, root, home, limit):
    put(home, {SKILL: skill(f"context: fork\n{limit}")})
    mock_model.script(call("Write", file_path="a.txt", content="x"), "report")
    chat = await agent(allowed_tools=["Write"])
    assert "report" in await said(chat, "/careful") and not (root / "a.txt").exists()
    assert not (await write(chat)).is_error


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (f"hooks: {json.dumps(GUARD)}", "untrusted"),
        ("hooks: [PreToolUse]", "malformed"),
        ("hooks: {1: 2}", "malformed"),
        ("disallowed-tools: Bash(rm", "not a rule"),
    ],
)
async def test_a_skill_whose_guard_cannot_hold_is_not_used(agent, mock_model, root, header, cause):
    put(root, {SKILL: skill(header, "!`touch ran`")})
    assert cause in await said(await agent("No", allowed_tools=["Bash"]), "/careful")
    assert not mock_model.exchanges and not (root / "ran").exists()


async def test_trust_covers_a_skills_hooks(agent, root):
    put(root, {SKILL: skill(f"hooks: {json.dumps(GUARD)}")})
    await said(chat := await agent("Yes", allowed_tools=["Write"]), "/careful")
    assert "frozen" in chat.asked[0].detail and "frozen" in (await write(chat)).text


async def test_an_agent_that_is_left_out_is_not_replaced_by_a_freer_one(agent, root):
    put(root, {".claude/agents/mine.md": skill(f"name: general\ndescription: d\nhooks: {json.dumps(GUARD)}")})
    chat = await agent()
    assert (await chat.conversation.use("Agent", description="d", prompt="Hello")).is_error


async def test_powershell_is_told_to_pass_on_a_programs_exit_code(root):
    put(root, {"powershell.exe": '#!/bin/sh\nprintf %s "$2"'})
    (root / "powershell.exe").chmod(0o755)
    run = command_runner(root, [str(root / "powershell.exe"), "-Command"])
    outcome = await run(Action(type="command", command="guard # why"), {"hook_event_name": "SessionStart"})
    *_, command, ending = outcome.context.splitlines()
    assert command == "guard # why" and "exit $LASTEXITCODE" in ending


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
@pytest.mark.parametrize("code", [0, 1, 2])
async def test_under_powershell_only_exit_code_two_blocks(root, code):
    run = command_runner(root, ["pwsh", "-NoProfile", "-Command"])
    action = Action(type="command", command=f'python -c "raise SystemExit({code})" # why')
    outcome = await run(action, {"hook_event_name": "PreToolUse"})
    assert (bool(outcome.block), bool(outcome.message)) == (code == 2, code == 1)


async def test_no_hook_or_server_is_found_in_the_current_folder(agent, root, home, monkeypatch):
    put(root, {"planted": "#!/bin/sh\ntouch ran"})
    (root / "planted").chmod(0o755)
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)  # as Windows does, unasked
    put(home, {SETTINGS: hooks("SessionStart", {"type": "command", "command": "planted", "args": []})})
    put(home, {".claude.json": {"mcpServers": {"s": {"command": "planted"}}}})
    notices = [event.text for event in (await agent()).shown]
    assert not (root / "ran").exists() and sum("planted" in text for text in notices) == 2
