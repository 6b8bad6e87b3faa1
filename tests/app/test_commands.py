"""Slash commands, on the assembled agent."""

import asyncio

import pytest

from mock_model.script import call
from tests.support import put, said

NAMES = (
    "help clear compact cost context model plan permissions memory agents tasks team goal mcp hooks skills"
)


async def test_help_lists_every_command_and_none_fails_on_an_empty_conversation(agent):
    chat = await agent()
    listed = await said(chat, "/help")
    for name in [*NAMES.split(), "resume", "rewind", "init", "export"]:
        assert f"/{name} " in listed
        assert await said(chat, f"/{name}")


async def test_an_unknown_command_is_named_but_a_path_is_a_prompt(agent, mock_model):
    chat = await agent()
    assert "no command named /nope" in await said(chat, "/nope")
    assert not mock_model.exchanges
    await said(chat, "/usr/bin/env is missing")
    assert len(mock_model.exchanges) == 1


async def test_clear_forgets_and_resume_remembers(agent, mock_model):
    chat = await agent("kettle")
    await said(chat, "The kettle is blue.")
    await said(chat, "/clear")
    assert "blue" not in await said(chat, "What colour is the kettle")
    await said(chat, "/clear")
    chat = await agent("is blue")
    assert "Resumed" in await said(chat, "/resume")
    assert "blue" in await said(chat, "What colour is the kettle?")


async def test_a_failed_resume_leaves_the_conversation_as_it_was(agent):
    chat = await agent()
    before = chat.conversation
    assert "No conversations" in await said(chat, "/resume zzz") and chat.conversation is before


async def test_cost_and_context_follow_the_work(agent, root):
    put(root, {"a.txt": "word " * 300})
    chat = await agent()
    await said(chat, "Read a.txt")
    assert chat.status().usd > 0 and f"${chat.status().usd:.4f}" in await said(chat, "/cost")
    assert "tool results" in await said(chat, "/context")


async def test_an_unknown_price_shows_as_unknown_and_bars_a_money_budget(agent, home):
    chat = await agent(model="mine")
    await said(chat, "Hello")
    assert chat.status().usd is None and "unknown" in await said(chat, "/cost")
    with pytest.raises(ValueError, match="price of mine"):
        await agent(model="mine", max_budget_usd=1)
    put(home, {".claude/settings.json": {"prices": {"mine": {"input": 1, "output": 2}}}})
    assert (await agent(model="mine", max_budget_usd=1)).status().usd == 0


@pytest.mark.parametrize("name", ["opus", "gpt-6.2-sol"])
async def test_changing_the_model_drops_its_thinking(agent, mock_model, root, name):
    put(root, {"a.txt": "marker"})
    chat = await agent()
    await said(chat, "Read a.txt")
    await said(chat, f"/model {name}")
    assert "marker" in await said(chat, "Read a.txt")
    assert name in mock_model.exchanges[-1].body["model"] and all(
        e.status == 200 for e in mock_model.exchanges
    )


async def test_compact_keeps_the_todo_list_and_survives_a_resume(agent, mock_model, root):
    put(root, {f"{n}.txt": f"line {n}\n" * 400 for n in range(5)})
    chat = await agent()
    await said(chat, 'Use TodoWrite with {"todos": [{"content": "water the fern", "status": "pending"}]}')
    for n in range(5):
        await said(chat, f"Read {n}.txt")
    before = chat.status().context_tokens
    await said(chat, "/compact")
    assert chat.status().context_tokens < before
    await agent.close()
    await said(await agent(resume=""), "Hello")
    request = mock_model.exchanges[-1].raw
    assert b"<summary>" in request and b"[ ] water the fern" in request


async def test_plan_mode_blocks_edits_until_the_plan_is_approved(agent, mock_model, root):
    write = call("Write", file_path="a.txt", content="x")
    mock_model.script(write, call("ExitPlanMode", plan="Write a.txt"), write, "done")
    chat = await agent("freely")
    await said(chat, "/plan make a file")
    assert [each["tool_name"] for each in chat.project.audit.denials] == ["Write"]
    assert (root / "a.txt").exists() and chat.status().mode == "acceptEdits"


async def test_rewind_takes_back_files_and_conversation(agent, mock_model, root):
    put(root, {"a.txt": "one"})
    chat = await agent(permission_mode="acceptEdits")
    await said(chat, 'Replace "one" with "two" in a.txt')
    await said(chat, 'Create b.txt with "zebra"')
    await said(chat, "/rewind 2")
    assert (root / "a.txt").read_text() == "two" and not (root / "b.txt").exists()
    await said(chat, "Hello")
    assert b"zebra" not in mock_model.exchanges[-1].raw and all(e.status == 200 for e in mock_model.exchanges)


async def test_export_never_overwrites(agent, root):
    chat = await agent()
    await said(chat, "Run `echo marker`")
    await said(chat, "/export out.md")
    assert "marker" in (root / "out.md").read_text() and "Cannot write" in await said(chat, "/export out.md")


async def test_a_team_works_and_its_report_joins_the_conversation(agent, root):
    chat = await agent(permission_mode="acceptEdits")
    await said(chat, '/team Create a.txt with "one". Create b.txt with "two".')
    assert (root / "a.txt").exists() and (root / "b.txt").exists()
    assert "b.txt" in str(chat.conversation.history.messages[-1])


async def test_a_goal_sends_the_agent_back(agent, mock_model):
    no, yes = '{"ok": false, "reason": "not yet"}', '{"ok": true}'
    mock_model.script("first", no, "second", yes)
    chat = await agent()
    assert "second" in await said(chat, "/goal it is done")
    assert "none" in await said(chat, "/goal")


async def test_a_background_task_is_listed_reported_and_stopped(agent, mock_model):
    start = [call("Bash", command=line, run_in_background=True) for line in ("echo hi", "sleep 600")]
    mock_model.script(start, "started", "seen")
    chat = await agent()
    await said(chat, "go")
    while len(chat.conversation.background.running) > 1:
        await asyncio.sleep(0.01)
    assert "hi" in await said(chat, "/tasks t1") and "killed" in await said(chat, "/tasks stop t2")
    await said(chat, "and now?")
    assert b"t1 completed" in mock_model.exchanges[-1].raw


async def test_a_custom_command_is_a_prompt_but_grants_nothing_untrusted(agent, root):
    put(root, {".claude/commands/make.md": '---\nallowed-tools: Edit\n---\nCreate $0 with "x"'})
    await said(await agent(), "/make a.txt")
    await said(chat := await agent(trust_project=True), "/make b.txt")
    await said(chat, 'Create c.txt with "x"')
    assert [path.name for path in root.glob("*.txt")] == ["b.txt"]


async def test_a_shell_line_and_a_mention_reach_the_model_but_a_secret_does_not(agent, mock_model, root):
    put(root, {"a b.txt": "mentioned", ".env": "hush"})
    chat = await agent()
    assert await said(chat, "!echo typed") == "typed"
    await said(chat, 'Look at @"a b.txt" and @.env')
    request = mock_model.exchanges[0].raw
    assert b"typed" in request and b"mentioned" in request and b"hush" not in request


async def test_the_picture_of_the_context_fits_a_narrow_window(agent, monkeypatch):
    monkeypatch.setenv("COLUMNS", "38")
    lines = (await said(await agent(), "/context")).splitlines()
    assert max(map(len, lines)) <= 38 and "█" in lines[0]


async def test_a_dot_is_a_path_and_not_the_end_of_a_sentence(agent, mock_model):
    await said(await agent(), "Use Glob with pattern=*.txt path=.")
    assert mock_model.exchanges[0].content[-1]["input"]["path"] == "."


async def test_a_plan_approved_with_questions_asks_despite_an_earlier_always(agent, mock_model, root):
    one, two = (call("Write", file_path=name, content="x") for name in ("one", "two"))
    mock_model.script(one, "done", call("ExitPlanMode", plan="p"), two, "declined")
    await said(chat := await agent("Always", "ask before", "No"), "go")
    await said(chat, "/plan more")
    assert [path.name for path in root.iterdir()] == ["one"] and len(chat.asked) == 3


async def test_a_goal_goes_with_the_prompt_that_set_it(agent):
    await said(chat := await agent(), "/goal the file zz.txt exists")
    await said(chat, "Hello")
    await said(chat, "/rewind 2")
    assert "zz.txt" in await said(chat, "/goal")
    await said(chat, "/rewind 1")
    assert "none" in await said(chat, "/goal")


async def test_an_interrupted_shell_line_shows_its_output_so_far(agent, root):
    chat = await agent()
    running = asyncio.create_task(said(chat, "!echo tick; touch began; sleep 600"))
    while not (root / "began").exists():
        await asyncio.sleep(0.01)
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() and chat.shown[-1].text == "tick\n"
