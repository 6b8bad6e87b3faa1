"""What the program says must still be true by the time it is read."""

import asyncio

from minicoder.events import CallReady
from minicoder.full.app.recap import recap
from minicoder.tool import Call, Result
from mock_model.script import call
from tests.support import collect, said, told


async def with_running_task(agent, mock_model):
    chat = await agent(permission_mode="bypassPermissions")
    background = chat.conversation.background
    may_end = asyncio.Event()

    async def work(call, output):
        await may_end.wait()
        return Result("All passed.")

    background.start("tests", work, Call("c1", "Bash", {}))
    mock_model.script(call("TaskOutput", task_id="t1"), "Still running.")
    await collect(chat.send("Look."))
    return chat, may_end


async def test_a_task_that_ends_as_the_model_asks_for_it_is_not_to_be_read_again(agent, mock_model):
    chat, may_end = await with_running_task(agent, mock_model)
    mock_model.script(call("TaskOutput", task_id="t1", wait=30), "Done.")
    async for event in chat.send("Wait for it."):
        if isinstance(event, CallReady):
            may_end.set()
            await asyncio.wait(chat.conversation.background.running.values())
    assert "All passed." in told(chat) and "Task t1 completed: tests." in told(chat)
    assert "Read it with TaskOutput" not in told(chat)


async def test_a_task_that_was_read_only_while_it_ran_is_still_to_be_read(agent, mock_model):
    chat, may_end = await with_running_task(agent, mock_model)
    may_end.set()
    await asyncio.wait(chat.conversation.background.running.values())
    mock_model.script("Done.")
    await collect(chat.send("And now?"))
    assert told(chat).count("Task t1 completed: tests. Read it with TaskOutput.") == 1


async def test_the_cost_does_not_pass_for_that_of_a_whole_resumed_conversation(agent, mock_model):
    mock_model.script("Hello.")
    chat = await agent()
    await collect(chat.send("Hi."))
    assert "The cost shown is since Minicoder started." in recap(chat.conversation)
    assert "since Minicoder started" in await said(chat, "/cost")
