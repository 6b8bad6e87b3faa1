"""What lasts from one Bash call to the next: the folder, and programs left running."""

import asyncio
import json
import os
import shutil
import sys

import pytest

from minicoder.events import ToolFinished
from minicoder.full.common.rendering import Rendered
from mock_model.script import call
from tests.app.test_combinations import CONFINES
from tests.support import collect, only, put, said, told

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
SETTINGS = ".claude/settings.json"
FREE = {"permission_mode": "bypassPermissions"}
CONFINED = [False, pytest.param(True, marks=pytest.mark.skipif(not CONFINES, reason="needs bubblewrap"))]


@pytest.fixture(autouse=True)
def files(root):
    put(root, {"a.txt": "top\n", "src/a.txt": "inner\n"})


def bash(line, **more):
    return call("Bash", command=line, **more)


@pytest.fixture
def run(mock_model):
    async def one_reply(chat, *lines):
        mock_model.script([bash(line) for line in lines], "done")
        return [each.result.text.strip() for each in only(ToolFinished, await collect(chat.send("go")))]

    return one_reply


@pytest.mark.parametrize("sandbox", CONFINED)
async def test_cd_lasts_inside_the_project_in_the_order_of_the_calls(agent, run, root, sandbox):
    chat = await agent(sandbox=sandbox, **FREE)
    lines = ["cat a.txt", "sleep 0.1; c''d src", "cat a.txt", "(cd ..)", "pwd", "cd /", "pwd"]
    results = await run(chat, *lines)
    assert [results[0], results[2], results[4], results[6]] == ["top", "inner", str(root / "src"), str(root)]
    assert "now in" in results[1] and "only inside the project" in results[5]
    assert "Exit code 3" in (await run(chat, "cd src; exit 3"))[0]
    assert await run(chat, "cat a.txt") == ["inner"]


async def test_rules_judge_from_the_folder(agent, run, root):
    chat = await agent(disallowed_tools=["Read(src/a.txt)"])
    _, inner, top = await run(chat, "cd src", "cat a.txt", "cat ../a.txt")
    assert "deny rule" in inner and top == "top" and not chat.asked


async def test_a_call_runs_where_it_was_judged_though_the_folder_moves_meanwhile(agent, run, root):
    chat = await agent("Yes")
    await run(chat, "cd src")
    decide = chat.project.policy.decide

    def decide_and_move(*arguments):
        chat.conversation.folder.reset()
        return decide(*arguments)

    chat.project.policy.decide = decide_and_move
    await run(chat, "rm a.txt")
    assert chat.asked[0].detail == "cd src && rm a.txt"
    assert (root / "a.txt").exists() and not (root / "src/a.txt").exists()


async def test_a_command_that_roams_could_reach_a_secret_above_the_folder(agent, run, root):
    put(root, {".env": "A=1"})
    chat = await agent(allowed_tools=["Bash(awk *)"])
    await run(chat, "cd src", "awk '{ getline line < $0 }' a.txt")
    assert ".env, which may hold secrets" in chat.asked[0].title


async def test_always_holds_for_one_folder(agent, run, root):
    chat = await agent("Always", "No")
    await run(chat, "cd src", "rm -f *.txt", "rm -f *.txt", "cd ..", "rm -f *.txt")
    assert len(chat.asked) == 2 and (root / "a.txt").exists()


@pytest.mark.parametrize("linked", [False, True])
async def test_a_command_for_a_vanished_folder_is_not_run_in_another(agent, run, root, linked):
    chat = await agent(**FREE)
    await run(chat, "cd src")
    shutil.rmtree(root / "src")
    if linked:
        (root / "src").symlink_to(root)
    first, second = await run(chat, "rm a.txt", "rm ./a.txt")
    assert "is gone" in first and "Not run" in second and await run(chat, "cat a.txt") == ["top"]


async def test_rewind_saves_the_right_file_and_goes_back_to_the_root(agent, run, root):
    chat = await agent("Yes", permission_mode="acceptEdits")
    await run(chat, "cd src", "rm a.txt")
    assert not (root / "src/a.txt").exists() and not chat.asked
    await said(chat, "/rewind 1")
    assert (root / "src/a.txt").read_text() == "inner\n" and await run(chat, "cat a.txt") == ["top"]


async def test_hooks_are_told_the_folder_and_each_agent_has_its_own(agent, mock_model, root, home):
    hook = {"matcher": "Bash", "hooks": [{"type": "command", "command": "cat >> seen"}]}
    put(home, {SETTINGS: {"hooks": {"PreToolUse": [hook]}}})
    put(root, {"lib/b": ""})
    child = [call("Agent", description="d", prompt="p"), bash("cd lib"), bash("pwd"), "report"]
    mock_model.script(bash("cd src"), *child, bash("pwd"), "done")
    await said(await agent(), "go")
    seen = [json.loads(line)["cwd"] for line in (root / "seen").read_text().splitlines()]
    assert seen == [str(root / name) for name in ("", "", "lib", "src")]


async def test_tasks_start_in_the_folder_and_neither_they_nor_skills_move_it(agent, run, mock_model, root):
    chat = await agent(**FREE)
    task = bash("cat a.txt; cd ..", run_in_background=True)
    mock_model.script(bash("cd src"), task, call("TaskOutput", task_id="t1", wait=60), "done")
    await said(chat, "go")
    assert "\ninner" in told(chat)
    assert (await chat.conversation.run_for_skill("cat a.txt; cd .")).text == "top\n"
    assert await run(chat, "cat a.txt") == ["inner"]


async def test_clear_and_resume_start_at_the_root(agent, run):
    chat = await agent()
    await run(chat, "cd src")
    first = chat.conversation.path.stem
    await said(chat, "/clear")
    assert await run(chat, "cat a.txt") == ["top"]
    await said(chat, f"/resume {first}")
    assert await run(chat, "cat a.txt") == ["top"] and "back in the project folder" in told(chat)


@pytest.mark.parametrize(
    "line", ["sh serve &", "nohup sh serve >log 2>&1 &", "(timeout 99 sh serve >log 2>&1 &)"]
)
@pytest.mark.parametrize("sandbox", CONFINED)
async def test_what_is_left_running_is_a_task_that_ends_with_the_agent(agent, run, root, line, sandbox):
    put(root, {"serve": "exec 3>pipe; touch up; exec sleep 600"})
    os.mkfifo(root / "pipe")
    with open(os.open(root / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        chat = await agent(sandbox=sandbox, **FREE)
        started, _ = await run(chat, line, "until [ -e up ]; do sleep 0.02; done")
        assert "background task t1" in started and pipe.read(1) is None
        await agent.close()
        async with asyncio.timeout(30):
            while pipe.read(1) is None:
                await asyncio.sleep(0.01)


async def test_a_running_command_can_be_sent_to_the_background(agent, run, root):
    chat = await agent(**FREE)
    assert not chat.send_to_background()
    turn = asyncio.create_task(run(chat, "cd src; until [ -e go ]; do sleep 0.02; done; echo over; exit 4"))
    while not chat.send_to_background():
        await asyncio.sleep(0.01)
    assert "background task t1" in (await turn)[0]
    (root / "src/go").touch()
    read = await chat.conversation.use("TaskOutput", task_id="t1", wait=60)
    assert read.text.endswith("over\nExit code 4") and chat.conversation.folder.path == root


async def test_a_removal_that_outlasts_its_call_asks(agent, run, root):
    chat = await agent("No", permission_mode="acceptEdits")
    await run(chat, "sleep 1 && rm a.txt &")
    assert "in the background" in chat.asked[0].title


async def test_without_bubblewrap_every_command_asks(agent, run, home, monkeypatch):
    put(home, {SETTINGS: {"sandbox": {"enabled": True}}})
    monkeypatch.setenv("PATH", "")
    chat = await agent("Yes", allowed_tools=["Bash"], **FREE)
    assert "needs your approval" in chat.shown[0].text
    allowed, unanswered = await run(chat, "echo hi", "pwd")
    assert allowed == "hi" and "nobody approved" in unanswered
    assert [question.options for question in chat.asked] == [("Yes", "No")] * 2
    with pytest.raises(ValueError, match="needs bubblewrap"):
        await agent(sandbox=True)


async def test_an_explorer_may_pipe_into_jq_and_move(agent, mock_model):
    explore = call("Agent", description="d", prompt="p", subagent_type="explore")
    mock_model.script(explore, [bash("cat a.txt | jq .a"), bash("cd src"), bash("cat a.txt")], "report", "ok")
    chat = await agent()
    await said(chat, "go")
    results = [each.result for each in only(ToolFinished, chat.shown)]
    assert not any(each.refused for each in results) and results[2].text == "inner\n" and not chat.asked


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("\x1b[1;32mdéjà\x1b[0m\r\n\tvu\x1b(B\x1b[m\n", "déjà\n\tvu\n"),
        (" 10%\r 50%\r100%\n", "100%\n"),
        ("working\r\x1b[Kok\nabc\rX\b\bY\n", "ok\nYbc\n"),
        ("a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n", "a 2\nb 2\n"),
        ("a\nb\nc\n\x1b[2F\x1b[Jd\n", "a\nd\n"),
        ("\x1b]8;;file:///x\x1b\\link\x1b]8;;\x07\x1b[?25l\x1b[7Gend", "link  end"),
        ("error\n\x1b[H\x1b[2J\x1b[3Jnew", "error\nnew"),
        ("a\x1b7 old\x1b8 new", "a new"),
        ("\x1b]never closed\nkept", "never closed\nkept"),
        pytest.param("x" * 25_000 + "\n" + "y\n" * 900, "x" * 25_000 + "\n" + "y\n" * 900, id="long"),
        pytest.param("\x1b[32mstep\r" * 4_000 + "done\n", "done\n", id="before cutting"),
    ],
)
@pytest.mark.parametrize("size", [1, 100_000])
def test_output_is_what_a_terminal_would_show(printed, shown, size):
    output = Rendered(30_000)
    data = printed.encode()
    for start in range(0, len(data), size):
        output.add(data[start : start + size])
    assert str(output) == shown
