"""What the model never got counts as unseen, and what git tracks is found."""

import asyncio
import json
import socket
import subprocess
import sys

import pytest

from minicoder.acp.agent import serve
from minicoder.events import CallReady, Reply, Retrying, ToolFinished, ToolStarted, Usage
from minicoder.full.common.early_reads import undoing_lost_reads
from minicoder.full.common.process import LIFELINE, Output
from minicoder.full.instructions.loader import HardenedInstructions
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.stdio import started
from minicoder.full.search.code import list_files
from minicoder.full.search.embedders import local
from minicoder.full.skills.listing import read_skill
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.search import search_tools
from minicoder.full.tools.seen import Seen, delivering_reads
from minicoder.history import History
from minicoder.instructions import with_folder_rules
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.model import ModelError
from minicoder.options import Options
from tests.support import call, collect, only, put

READ = call("Read", file_path="sub/a.txt")
WRITE = call("Write", file_path="sub/a.txt", content="blind\n")


def reply(made, stop_reason="tool_use"):
    block = {"type": "tool_use", "id": made.id, "name": made.name, "input": made.input}
    return Reply([block], stop_reason, Usage())


async def results_after_a_lost_read(root, loss, then):
    """The first reply starts a Read, which ends, and then the reply is lost. The next makes this call."""
    put(root, {"sub/a.txt": "precious\n", "sub/AGENTS.md": "Use tabs."})
    seen = Seen()
    rules = HardenedInstructions(root, print)
    steps = ["lost", "call", "end"]

    async def model(request):
        step = steps.pop(0)
        if step == "lost":
            yield CallReady(READ)
            await asyncio.sleep(0)
            assert seen.sights
            if loss == "error":
                raise ModelError("Gone.")
            if loss != "retry":
                yield reply(READ, loss)
                return
            yield Retrying("Again.", 0)
            step = steps.pop(0)
        if step == "call":
            yield CallReady(then)
            yield reply(then)
        else:
            yield Reply([text("Done.")], "end_turn", Usage())

    tools = [with_folder_rules(tool, rules) for tool in file_tools(root, seen)]
    agent = Agent(undoing_lost_reads(delivering_reads(model, seen), rules.begin_reply), "", tools)
    history = History()
    events = []
    while steps:
        events += await collect(run(agent, history, [text("Go on.")]))
    return [event.result for event in only(ToolFinished, events)]


@pytest.mark.parametrize("loss", ["retry", "error", "max_tokens", "refusal"])
async def test_a_read_in_a_lost_reply_allows_no_write(root, loss):
    [result] = await results_after_a_lost_read(root, loss, WRITE)
    assert "before you change it" in result.text
    assert (root / "sub/a.txt").read_text() == "precious\n"


async def test_rules_that_rode_on_a_lost_read_come_again(root):
    [result] = await results_after_a_lost_read(root, "retry", READ)
    assert "Use tabs." in result.text


@pytest.mark.parametrize("fault", ["cut", "limit"])
async def test_the_whole_agent_takes_back_a_lost_read(agent, mock_model, root, fault):
    put(root, {"sub/a.txt": "precious\n", "sub/AGENTS.md": "Use tabs."})
    read, write = [{"type": "tool_use", "name": each.name, "input": each.input} for each in (READ, WRITE)]
    mock_model.script([read, "and more " * 300], write, read, "Done.")
    mock_model.mock.faults.append(fault)
    chat = await agent(permission_mode="acceptEdits")
    finished = []
    async for event in chat.send("Go."):
        if isinstance(event, ToolStarted):
            await asyncio.sleep(0.01)  # so that the Read ends before its reply does
        if isinstance(event, ToolFinished):
            finished.append(event.result)
    blind, again = finished
    assert "before you change it" in blind.text
    assert "Use tabs." in again.text


async def test_a_task_that_was_waited_for_is_not_announced_as_well(agent, mock_model):
    start = {"type": "tool_use", "name": "Bash", "input": {"command": "sleep 0.3", "run_in_background": True}}
    wait = {"type": "tool_use", "name": "TaskOutput", "input": {"task_id": "t1", "wait": 30}}
    mock_model.script([start, wait], "Done.")
    chat = await agent(permission_mode="acceptEdits")
    await collect(chat.send("Go."))
    told = json.dumps(chat.conversation.history.messages)
    assert "t1 completed" in told and "Read it with TaskOutput" not in told


TRACKED = ["build/[id] {a}.py", "build/keep.md", "notes.log", "src/a.py"]


@pytest.fixture
def repository(root):
    put(root, dict.fromkeys([*TRACKED, "build/junk.py", "junk.log"], "zebra\n"))
    put(root, {".gitignore": "build/\n*.log\n"})
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "--literal-pathspecs", "add", "-f", *TRACKED], cwd=root, check=True)
    subprocess.run(["git", "config", "core.fsmonitor", "echo > ran; false"], cwd=root, check=True)
    return root


@pytest.mark.parametrize(
    ("made", "lines"),
    [
        (call("Grep", pattern="zebra"), TRACKED),
        (call("Grep", pattern="zebra", type="py"), ["build/[id] {a}.py", "src/a.py"]),
        (call("Grep", pattern="zebra", glob="*.md", output_mode="content"), ["build/keep.md:1:zebra"]),
        (call("Glob", pattern="**/*.py"), ["build/[id] {a}.py", "src/a.py"]),
        (call("Glob", pattern="build/**"), TRACKED[:2]),
        (call("Glob", pattern="*.log"), ["junk.log", "notes.log"]),
        (call("Glob", pattern="*.py", path="build"), ["build/[id] {a}.py", "build/junk.py"]),
    ],
)
async def test_a_search_finds_a_tracked_file_that_gitignore_matches(repository, made, lines):
    tools = {tool.name: tool for tool in search_tools(repository)}
    assert (await tools[made.name].attempt(made)).text.split("\n") == lines
    assert not (repository / "ran").exists()


async def test_code_search_lists_it_too(repository):
    assert sorted(await list_files(repository)) == [".gitignore", *TRACKED]


def test_another_model_in_the_same_folder_has_another_name(root):
    put(root, {"model.onnx": "one"})
    first = local(root).name
    put(root, {"model.onnx": "another"})
    assert local(root).name != first


def test_an_empty_field_adds_nothing_to_a_skills_description(root):
    put(root, {"commands/ship.md": "---\ndescription: Ship it\nwhen_to_use:\n---\nGo."})
    assert read_skill(root / "commands/ship.md", root).description == "Ship it"


@pytest.mark.skipif(sys.platform == "win32", reason="a job does this there")
async def test_an_mcp_server_is_on_the_lifeline_while_it_runs(root):
    server = Server(name="quiet", command="git", args=["hash-object", "--stdin"])
    async with started(server, root, Output(100)) as pipe:
        pid = pipe.process.get_pid()
        assert pid in LIFELINE.running
    await pipe.listener.exited.wait()
    assert pid not in LIFELINE.running


async def test_an_editor_learns_a_sessions_id_before_its_commands(root, mock_model):
    ours, theirs = socket.socketpair()
    agent_reader, agent_writer = await asyncio.open_connection(sock=theirs)
    serving = asyncio.create_task(serve(Options(root), agent_reader, agent_writer))
    reader, writer = await asyncio.open_connection(sock=ours)
    params = {"cwd": str(root), "mcpServers": []}
    writer.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "session/new", "params": params}).encode())
    writer.write(b"\n")
    first = json.loads(await reader.readline())
    second = json.loads(await reader.readline())
    writer.close()
    await serving
    agent_writer.close()
    assert first["result"]["sessionId"] == second["params"]["sessionId"]
    assert second["params"]["update"]["availableCommands"]
