"""Two agents at work in one project."""

import json

import pytest

from mock_model.script import blocks, call
from tests.support import put, said

STEPS = 15


async def test_neither_writes_over_what_the_other_changed(agent, mock_model, root):
    put(root, {"a.txt": "old"})
    one, two = [await agent(permission_mode="acceptEdits") for _ in range(2)]
    for chat in (one, two):
        await chat.conversation.use("Read", file_path="a.txt")
    assert not (await one.conversation.use("Write", file_path="a.txt", content="first")).is_error
    assert "has changed" in (await two.conversation.use("Write", file_path="a.txt", content="second")).text
    assert (root / "a.txt").read_text() == "first"


async def test_the_always_answers_of_both_are_kept(agent):
    one, two = await agent("Always"), await agent("Always")
    await one.conversation.use("Bash", command="mkdir -p one")
    await two.conversation.use("Bash", command="touch two")
    later = await agent()
    assert not (await later.conversation.use("Bash", command="mkdir -p one && touch two")).is_error
    assert not later.asked


async def test_one_recalls_what_the_other_has_just_noted(agent):
    one, two = await agent(), await agent()
    await said(two, "What colour is the kettle?")
    await one.conversation.use("Memory", name="kettle", text="The kettle is blue.")
    assert "blue" in await said(two, "What colour is the kettle?")


async def test_continue_never_joins_a_conversation_that_is_open(agent, mock_model):
    mock_model.script("first answer", "second answer")
    await said(one := await agent(), "go")
    with pytest.raises(ValueError, match="open in another process"):
        await agent(resume="")
    before = one.conversation.path.read_bytes()
    await said(await agent(resume="", fork_session=True), "go on")
    assert b"first answer" in mock_model.exchanges[-1].raw and one.conversation.path.read_bytes() == before


def test_two_processes_lose_no_file_note_or_log_line(launch, mock_model, root, home):
    def think(request):
        name, step = request["messages"][0]["content"][0]["text"], len(request["messages"]) // 2
        write = call("Write", file_path=f"{name}/{step}", content=name)
        note = call("Memory", name=f"{name}-{step}", text="A fact.")
        return blocks("Done." if step == STEPS else [write, note, call("SearchCode", query=name)], request)

    mock_model.mock.think = think
    both = [launch("full", "-p", "two"), launch("full", "-p", "one")]
    assert [each.wait() for each in both] == [0, 0], [each.screen for each in both]
    [state] = home.glob("state/projects/*")
    entries = [json.loads(line) for line in (state / "audit.log").read_text().splitlines()]
    assert len({each["id"] for each in entries}) == len(entries) == 6 * STEPS
    assert len(list(state.glob("memory/*.md"))) == len(list(root.glob("*/*"))) == 2 * STEPS
    assert len(list(state.glob("*.jsonl"))) == 2
    assert not any(b'"is_error":true' in path.read_bytes() for path in state.glob("*.jsonl"))
