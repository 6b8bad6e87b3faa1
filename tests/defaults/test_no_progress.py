"""A run that goes round in circles stops and says why. One that gets somewhere goes on."""

import pytest

from mock_model.script import call
from tests.support import collect, put


def reads(root, count):
    put(root, {f"{number}.txt": f"file {number}" for number in range(count)})
    return [call("Read", file_path=f"{number}.txt") for number in range(count)]


async def test_a_window_too_small_for_the_task_stops_the_run(agent, mock_model, root):
    files = {f"{number}.txt": f"file {number} says so\n" * 100 for number in range(12)}
    put(root, files)

    def needing_all_at_once(request):
        if not request["tools"]:
            return [{"type": "text", "text": "I was reading the files."}]
        missing = [name for name, words in files.items() if words[:12] not in str(request["messages"])]
        return [call("Read", file_path=missing[0])]

    mock_model.mock.think = needing_all_at_once
    chat = await agent(context_window=6000, tools=["Read"], max_turns=100)
    stopped = (await collect(chat.send("Compare the files")))[-1]
    assert stopped.reason == "stuck" and "context window is too small" in stopped.detail


@pytest.mark.parametrize("width", [1, 2, 3, 7])
async def test_a_circle_of_any_width_is_stopped(agent, mock_model, root, width):
    mock_model.script(*reads(root, width) * 8)
    assert (await collect((await agent()).send("Look")))[-1].reason == "stuck"


async def test_reading_everything_three_times_is_no_circle(agent, mock_model, root):
    mock_model.script(*reads(root, 8) * 3, "Done.")
    assert (await collect((await agent()).send("Look")))[-1].reason == "finished"


async def test_the_same_checks_after_each_new_edit_are_no_circle(agent, mock_model, root):
    checks, replies = reads(root, 2), []
    for number in range(10):
        replies += [call("Write", file_path=f"new{number}.txt", content="x"), *checks]
    mock_model.script(*replies, "Done.")
    chat = await agent(permission_mode="acceptEdits")
    assert (await collect(chat.send("Work")))[-1].reason == "finished"
