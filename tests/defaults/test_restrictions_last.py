"""A conversation that is opened again may do no more than before, unless the command line says so."""

import pytest

from tests.support import put, said, told

WRITE = "Create a.txt containing `x`"


async def leave(agent, *lines, **options):
    """Hold a conversation and close it. Gives its transcript's path."""
    chat = await agent(**options)
    for line in ("Hello", *lines):
        await said(chat, line)
    await agent.close()
    return chat.conversation.path


def mode(chat):
    return chat.status().mode


def offered(mock_model):
    return {tool["name"] for tool in mock_model.exchanges[-1].body["tools"]}


@pytest.mark.parametrize("way", ["--continue", "--resume", "--fork-session", "/resume"])
@pytest.mark.parametrize("strict", ["plan", "dontAsk"])
async def test_a_strict_mode_lasts(agent, root, home, way, strict):
    put(home, {".claude/settings.json": {"permissions": {"defaultMode": "acceptEdits"}}})
    name = (await leave(agent, f"/permissions {strict}")).stem
    if way == "/resume":
        chat = await agent()
        await said(chat, f"/resume {name}")
    else:
        chat = await agent(resume="" if way == "--continue" else name, fork_session=way == "--fork-session")
    await said(chat, WRITE)
    assert mode(chat) == strict and not (root / "a.txt").exists()
    assert f"still in {strict} mode" in str(chat.shown) and f"mode: {strict}" in told(chat)


async def test_the_command_line_chooses_otherwise(agent, root):
    await leave(agent, permission_mode="plan")
    await said(await agent(resume="", permission_mode="acceptEdits"), WRITE)
    assert (root / "a.txt").exists()


@pytest.mark.parametrize("bold", ["acceptEdits", "auto", "bypassPermissions"])
async def test_a_bolder_mode_never_comes_back(agent, bold):
    await leave(agent, permission_mode=bold)
    assert mode(await agent(resume="")) == "default"


async def test_a_mode_that_was_left_stays_left(agent):
    await leave(agent, "/permissions default", permission_mode="plan")
    assert mode(await agent(resume="")) == "default"


async def test_the_conversation_that_is_left_keeps_its_own_mode(agent):
    planned = await leave(agent, permission_mode="plan")
    other = await leave(agent, f"/resume {planned.stem}")
    [first] = set(other.parent.glob("*.jsonl")) - {planned}
    assert mode(await agent(resume=first.stem)) == "default"


async def test_restrictions_are_on_disk_before_a_clean_exit(agent, mock_model):
    await said(await agent(permission_mode="plan", disallowed_tools=["Bash"]), "Hello")
    copy = await agent(resume="", fork_session=True)
    await said(copy, "Hello")
    assert mode(copy) == "plan" and "Bash" not in offered(mock_model)


@pytest.mark.parametrize("lines, options", [((), {"permission_mode": "plan"}), (("/plan Hello",), {})])
async def test_a_transcript_alone_still_tells_its_mode(agent, lines, options):
    path = await leave(agent, *lines, **options)
    path.with_suffix(".restrictions").unlink(missing_ok=True)
    assert mode(await agent(resume="")) == "plan"


async def test_denied_tools_add_up_until_one_is_allowed_by_name(agent, mock_model, root):
    await leave(agent, disallowed_tools=["Bash(touch *)", "WebFetch"])
    await leave(agent, "Run `touch made`", resume="", disallowed_tools=["Grep"], allowed_tools=["Bash"])
    assert not (root / "made").exists() and not {"WebFetch", "Grep"} & offered(mock_model)
    await leave(agent, "Run `touch made`", resume="", allowed_tools=["Bash(touch *)"])
    assert (root / "made").exists() and not {"WebFetch", "Grep"} & offered(mock_model)


async def test_a_choice_of_tools_lasts_until_another_is_made(agent, mock_model):
    await leave(agent, tools=["Read,Agent"])
    await leave(agent, "Use a sub-agent to read a.txt", resume="")
    names = {tool["name"] for each in mock_model.exchanges for tool in each.body["tools"]}
    assert names == {"Read", "Agent"}
    await leave(agent, resume="", tools=["default"])
    await leave(agent, resume="")
    assert "Bash" in offered(mock_model)


async def test_restrictions_that_cannot_be_read_stop_the_resume(agent):
    saved = (await leave(agent, tools=["Read"])).with_suffix(".restrictions")
    saved.write_text("{")
    with pytest.raises(ValueError, match="may not do, but it is damaged"):
        await agent(resume="")
    saved.unlink()
    assert (await agent(resume="")).conversation.history.messages
