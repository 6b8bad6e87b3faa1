"""What the model hears about background tasks."""

import asyncio

import pytest

from minicoder.chat import open_chat
from minicoder.events import TextDelta
from minicoder.messages import text, text_of
from minicoder.options import Options
from minicoder.permissions.rules import Rule
from minicoder.tool import Arguments, Result, define
from mock_model.script import call
from tests.support import collect, put, said, told


async def test_a_follow_up_is_no_prompt_and_comes_once(agent, mock_model, root, home):
    hook = {"hooks": [{"type": "command", "command": "echo >> prompts"}]}
    put(home, {".claude/settings.json": {"hooks": {"UserPromptSubmit": [hook]}}})
    task = call("Bash", command="until [ -e go ]; do sleep 0.02; done", run_in_background=True)
    mock_model.script(task, "started", "it ended")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "go")
    assert chat.follow_up() is None
    put(root, {"go": ""})
    while not (events := chat.follow_up()):
        await asyncio.sleep(0.02)
    assert (await collect(events))[-1].reason == "finished" and "Task t1 completed" in told(chat)
    assert chat.follow_up() is None and chat.conversation.user_words() == ["go"]
    assert (root / "prompts").read_text() == "\n"


async def test_a_script_hears_of_an_agent_that_ends_during_the_last_reply(root, mock_model):
    async def slow(args):
        await asked.wait()
        return Result("ready")

    class Wait(Arguments):
        """Wait."""

    def think(request):
        first, turn = text_of(request["messages"][0]["content"]), len(request["messages"]) // 2
        child = [[call("Wait")], [text("report")]]
        main = [[call("Agent", description="d", prompt="child", run_in_background=True)], [text("early")]]
        return (child if first.startswith("child") else [*main, [text("late")]])[turn]

    asked, mock_model.mock.think = asyncio.Event(), think
    options = Options(root, permission_mode="bypassPermissions")
    async with open_chat(options, tools=[define(Wait, slow)]) as chat:
        async for event in chat.send("go"):
            if event == TextDelta("early"):
                asked.set()
                await asyncio.wait(chat.conversation.background.running.values())
        assert "Task t1 completed" in told(chat)


async def test_the_model_hears_that_the_user_stopped_its_task(agent, mock_model):
    mock_model.script(call("Bash", command="sleep 600", run_in_background=True), "started", "oh")
    chat = await agent()
    for line in ("go", "/tasks stop t1", "and now?"):
        await said(chat, line)
    assert "t1 killed" in told(chat)


async def test_arguments_that_models_send_from_habit(agent, mock_model):
    child = call("Agent", description="d", prompt="p", model="opus")
    task = call("Bash", command="sleep 0.1; echo ready", run_in_background=True)
    mock_model.script(
        child, "report", task, call("TaskOutput", task_id="t1", block=True, timeout=60_000), "done"
    )
    chat = await agent()
    await said(chat, "go")
    assert "claude-opus-5-6" in chat.project.budget.used and "\nready" in told(chat)


@pytest.mark.parametrize(("ending", "runs"), [("done", 2), (call("Glob", pattern="*"), 0)])
async def test_follow_ups_have_a_limit_and_respect_a_stop(agent, mock_model, root, ending, runs):
    task = call("Bash", command="until rm go; do sleep 0.02; done", run_in_background=True)
    mock_model.script(*[task, ending] * 3)
    chat = await agent(permission_mode="bypassPermissions", max_turns=2)
    events, count = chat.send("go"), -1
    while events:
        await collect(events)
        assert not chat.project.policy.for_turn
        chat.project.policy.approve_for_turn([Rule("Bash", "touch *")])
        put(root, {"go": ""})
        await asyncio.wait(chat.conversation.background.running.values())
        events, count = chat.follow_up(), count + 1
    assert count == runs
