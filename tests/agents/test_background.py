import asyncio
import socket
import sys

import pytest

from minicoder.events import Reply, Stopped, Usage
from minicoder.full.agents import background as module
from minicoder.full.agents.background import Background
from minicoder.full.agents.subagent import Children
from minicoder.full.tools.shell import Shell, bash_tool, find_shell
from minicoder.full.turns.session import Session
from minicoder.messages import text
from tests.support import call, use


@pytest.fixture
async def background():
    heard = []
    made = Background(heard.append)
    made.heard = heard
    yield made
    await made.aclose()


@pytest.fixture
def tools(background, root):
    async def turn(prompt):
        yield Reply([text("Found it.")], "end_turn", Usage(), "m")
        yield Stopped("finished")

    [agent] = Children(lambda spec, depth: Session(turn), lambda event, parent: None).tools()

    async def work(call, output):
        return await Shell(root, find_shell()).start(call, output).finish(call.input.get("timeout"))

    bash = background.wrap(bash_tool(root), work)
    return [bash, background.wrap(agent), *background.tools()]


async def start(tools, command, **more):
    return await use(tools, "Bash", command=command, run_in_background=True, **more)


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


async def first_output(job):
    while not str(job.output).endswith("\n"):
        await asyncio.sleep(0.01)
    return str(job.output)


async def test_a_command_can_be_read_while_it_runs_and_says_when_it_ends(background, tools, root):
    assert "t1" in (await start(tools, "echo up; until [ -e go ]; do sleep 0.02; done; exit 3")).text
    await first_output(background.jobs["t1"])
    assert (await use(tools, "TaskOutput")).text.startswith("t1 running: Bash(echo up")
    assert (await use(tools, "TaskOutput", task_id="t1")).text.endswith("\nup")
    (root / "go").touch()
    assert (await use(tools, "TaskOutput", task_id="t1", wait=100)).text.endswith("up\nExit code 3")
    assert [job.state for job in background.heard] == ["failed"]


@pytest.mark.parametrize("closing", [False, True])
async def test_stopping_or_closing_ends_all_that_a_command_started(background, tools, closing):
    serve = "import socket, time; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1])"
    await start(tools, f'python -uc "{serve}; time.sleep(600)" & wait')
    port = int(await first_output(background.jobs["t1"]))
    await (background.aclose() if closing else use(tools, "TaskStop", task_id="t1"))
    assert [job.state for job in background.heard] == ["killed"]
    while is_listening(port):  # a killed process takes a moment to let go of its port
        await asyncio.sleep(0.01)


async def test_a_task_killed_before_it_begins_is_killed(background, tools):
    await start(tools, "sleep 600")
    assert (await background.stop("t1")).state == "killed"


async def test_giving_up_a_wait_leaves_the_task_alone(background, tools):
    await start(tools, "echo up; sleep 600")
    waiting = asyncio.create_task(use(tools, "TaskOutput", task_id="t1", wait=100))
    await first_output(background.jobs["t1"])
    waiting.cancel()
    await asyncio.wait([waiting])
    assert background.jobs["t1"].state == "running"


async def test_a_timeout_holds_if_one_is_given(tools):
    await start(tools, "sleep 600", timeout=1)
    assert (await use(tools, "TaskOutput", task_id="t1", wait=100)).text.endswith("Timed out after 1 ms.")


async def test_on_windows_a_redirect_to_nul_is_caught_here_too(tools, root, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    await start(tools, "echo x > nul")
    assert "not cmd" in (await use(tools, "TaskOutput", task_id="t1", wait=100)).text
    assert not list(root.iterdir())


async def test_an_agent_in_the_background(tools):
    job = {"description": "Look", "prompt": "Look.", "subagent_type": "explore", "run_in_background": True}
    assert not tools[1].access(call("Agent", **job)).read_only
    assert (await use(tools, "Agent", **job | {"subagent_type": "nope"})).is_error
    await use(tools, "Agent", **job)
    read = await use(tools, "TaskOutput", task_id="t1", wait=100)
    assert read.text == "t1 completed: Agent(Look)\nFound it."


async def test_plain_calls_bad_calls_and_the_limit(tools, monkeypatch):
    monkeypatch.setattr(module, "MAX_BACKGROUND_TASKS", 1)
    assert (await use(tools, "Bash", command="echo hi", run_in_background=False)).text == "hi\n"
    assert "true or false" in (await use(tools, "Bash", command="ls", run_in_background="false")).text
    assert "Bad arguments" in (await use(tools, "Bash", run_in_background=True)).text
    assert "no task t9" in (await use(tools, "TaskStop", task_id="t9")).text
    await start(tools, "sleep 600")
    assert "Stop one" in (await start(tools, "sleep 600")).text
