"""The agent is killed, or the disk fills up under it. FAULT_KILLS=200 kills it more often."""

import errno
import json
import os
import random
import time

import pytest

from minicoder.events import Stopped, ToolStarted
from minicoder.full.common import transcript
from mock_model.script import blocks, call
from tests.support import collect, put, said

KILLS = int(os.environ.get("FAULT_KILLS", 24))
EDITS = 3
FILLER = "filler " * 300_000  # so that saving takes long enough to be hit


def version(number):
    return f"version {number}\n{FILLER}\nversion {number}\n"


def results(messages):
    return [block for each in messages for block in each["content"] if block["type"] == "tool_result"]


def worker(request):
    """Read the file, then raise its version again and again, with a note and a command each time."""
    if not (done := len(results(request["messages"]))):
        return [call("Read", file_path="work.txt")]
    if (step := done // 3) == EDITS:
        return blocks("Done.", request)
    change = {"old_string": f"version {step}", "new_string": f"version {step + 1}", "replace_all": True}
    note = call("Memory", name="progress", text=f"At step {step}.")
    return [call("Edit", file_path="work.txt", **change), note, call("Bash", command="true")]


@pytest.mark.parametrize("seed", range(KILLS))
async def test_killed_at_any_moment_it_spoils_no_file_and_forgets_no_step(
    launch, agent, mock_model, root, home, seed
):
    rng = random.Random(seed)
    put(root, {"work.txt": version(0)})
    mock_model.mock.think = worker
    victim = launch("full", "-p", "go", "--output-format=stream-json")
    lines = rng.randrange(1, 4 * EDITS + 5)
    victim.until(lambda: victim.screen.count("\n") >= lines)
    time.sleep(rng.random() ** 2 / 30)
    victim.kill()

    reported = [json.loads(line) for line in victim.screen.split("\n")[:-1]]
    finished = results(each["message"] for each in reported if each["type"] == "user")
    saved = sum("Saved work.txt" in str(each) for each in finished)
    assert not any(each["is_error"] for each in finished)
    assert (root / "work.txt").read_text() in (version(saved), version(saved + 1))
    for note in home.glob("state/projects/*/memory/*.md"):
        assert note.read_text() in [f"At step {step}.\n" for step in range(EDITS)]
    if not transcript.conversations(root):
        assert not mock_model.exchanges
        return
    mock_model.mock.think = lambda request: blocks("Back.", request)
    chat = await agent(resume="")
    assert (
        await collect(chat.send("Where were we?")) and chat.conversation.session.stopped.reason == "finished"
    )
    assert results(chat.conversation.history.messages)[: len(finished)] == finished
    assert not [each.error for each in mock_model.exchanges if each.status == 400 and each.body]


@pytest.mark.parametrize("which", [2, 4, "full"])  # from chapter 5 on, the transcript fills up first
def test_no_room_for_an_edit_leaves_the_file_whole_and_says_so(launch, mock_model, root, which):
    put(root, {"a.txt": (before := "x\n" + "a line\n" * 14_000)})
    edit = call("Edit", file_path="a.txt", old_string="x", new_string="y" * 9_000)
    one_line = {"limit": 1} if which == "full" else {}  # a chapter's Read has no such argument
    mock_model.script(call("Read", file_path="a.txt", **one_line), edit, "done")
    assert launch(which, *["-p"] * (which == "full"), "go", max_file_bytes=100_000).wait() == 0
    assert [path.read_text() for path in root.iterdir()] == [before]
    [refusal] = results(mock_model.exchanges[-1].request["messages"][-1:])
    assert refusal["is_error"] and "File too large" in str(refusal)
    assert which != "full" or "a.txt is unchanged" in str(refusal)


@pytest.mark.parametrize("which", [5, 11, "full"])
def test_no_room_for_the_transcript_stops_the_run_and_it_resumes(launch, mock_model, root, which):
    put(root, {f"{n}.txt": f"file number {n}\n" + "words\n" * 1500 for n in range(9)})
    mock_model.script(*[call("Read", file_path=f"{n}.txt") for n in range(9)])
    flags = ["-p"] * (which == "full")
    agent = launch(which, *flags, "go", max_file_bytes=80_000)
    assert agent.wait() == 1 and "Traceback" not in agent.screen
    assert "too large" in agent.screen
    assert which != "full" or ("cannot be saved" in agent.screen and ".jsonl" in agent.screen)
    sent = results(mock_model.exchanges[-1].request["messages"][1:])
    mock_model.script("back")
    assert launch(which, *flags, "go on", "--continue").wait() == 0
    kept = results(mock_model.exchanges[-1].request["messages"][1:])
    assert sent and [each["content"] for each in kept[: len(sent)]] == [each["content"] for each in sent]


async def test_a_step_that_found_no_room_is_saved_once_there_is_some(agent, mock_model, monkeypatch):
    def full(path, flags):
        raise OSError(errno.ENOSPC, "No space left on device")

    mock_model.script(call("Bash", command="echo $((6 * 7))-done"), "one", "two")
    chat = await agent(allowed_tools=["Bash"], permission_mode="bypassPermissions")
    with monkeypatch.context() as disk:
        async for event in chat.send("go"):
            if isinstance(event, ToolStarted):
                disk.setattr(transcript, "private", full)
    assert isinstance(event, Stopped) and "No space left" in event.detail
    await said(chat, "There is room now.")
    await agent.close()
    await said(await agent(resume=""), "And again.")
    assert [each.raw.count(b"42-done") for each in mock_model.exchanges] == [0, 1, 1]
