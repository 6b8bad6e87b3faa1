import asyncio
from dataclasses import replace

import pytest

from minicoder.events import Reply, Stopped, ToolStarted, Usage
from minicoder.full.agents.subagent import EXPLORE, MAX_DEPTH, MAX_RUNNING, Children, Spec
from minicoder.full.common.budget import Budget, metered
from minicoder.full.providers.anthropic import anthropic_model
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.search import search_tools
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.session import Session
from minicoder.history import History
from minicoder.loop import Agent
from minicoder.messages import text
from minicoder.model import ModelError
from minicoder.tasks import Task
from minicoder.tool import Result
from tests.support import call, collect, only, scripted, use

JOB = {"description": "Look", "prompt": "Look around."}


def session(model, tools=(), system="", history=None, **limits):
    return Session(hardened_turn(Agent(model, system, tools), history or History()), **limits)


def family(child):
    return Children(lambda spec, depth: child, lambda event, parent: None)


async def test_only_the_last_message_reaches_the_parent(mock_model, root):
    (root / "a.py").write_text("RATE = 3\n" + "padding = 0\n" * 200)
    model, shown, history = anthropic_model("claude-sonnet-5-6"), [], History()

    def spawn(spec, depth):
        tools = [*file_tools(root), *search_tools(root), *children.tools(depth)]
        return session(model, [tool for tool in tools if spec.allows(tool.name)], spec.system)

    children = Children(spawn, lambda event, parent: shown.append((event, parent)))
    parent = session(model, children.tools(), history=history)
    events = await collect(parent.send("Find out where `RATE` is set"))
    assert "a.py:1: RATE = 3" in str(history.messages[-1])
    assert "padding" not in str(history.messages)
    assert "padding" in str(shown)
    assert {parent.id for _, parent in shown} == {only(ToolStarted, events)[0].call.id}
    assert [task.state for task in children.tasks] == ["completed"]


async def test_a_child_that_stops_early_fails_and_hands_over_its_findings(root):
    (root / "a.txt").write_text("the clue")
    model = scripted(["Reading.", call("Read", file_path="a.txt")], ModelError("overloaded", 529))
    children = family(session(model, file_tools(root)))
    result = await use(children.tools(), "Agent", **JOB)
    assert result.is_error and not result.stop
    assert "(error). overloaded" in result.text and "the clue" in result.text
    assert children.tasks[0].state == "failed"


async def test_a_report_that_was_cut_comes_back_whole():
    replies = iter([("dropped", "max_tokens"), ("first half, ", "max_tokens"), ("second half", "end_turn")])

    async def model(request):
        words, reason = next(replies)
        yield Reply([text(words)], reason, Usage(), "m")

    assert (await use(family(session(model)).tools(), "Agent", **JOB)).text == "first half, second half"


async def test_a_hooks_stop_ends_the_parent(root):
    async def stop(call):
        return Result("", stop="Enough.")

    child = session(scripted(call("Read", file_path="a")), [replace(file_tools(root)[0], run=stop)])
    parent = session(scripted(call("Agent", **JOB)), family(child).tools())
    assert (await collect(parent.send("Go")))[-1] == Stopped("hook", "Enough.")


async def test_a_child_spends_the_parents_budget(root):
    budget = Budget(max_tokens=200)
    child = session(metered(scripted(call("Read", file_path="a")), budget), file_tools(root), budget=budget)
    children = family(child)
    parent = session(metered(scripted(call("Agent", **JOB)), budget), children.tools(), budget=budget)
    assert (await collect(parent.send("Go")))[-1].reason == "budget"
    assert children.tasks[0].state == "failed"


async def test_cancelling_the_parent_kills_running_and_pending_children():
    started, full = [], asyncio.Event()

    async def hangs(request):
        started.append(request)
        if len(started) == MAX_RUNNING:
            full.set()
        yield await asyncio.Future()

    children = Children(lambda spec, depth: session(hangs), lambda event, parent: None)
    parent = session(scripted([call("Agent", **JOB) for _ in range(MAX_RUNNING + 2)]), children.tools())
    running = asyncio.create_task(collect(parent.send("Go")))
    await full.wait()
    assert [task.state for task in children.tasks] == ["running"] * MAX_RUNNING + ["pending"] * 2
    running.cancel()
    await asyncio.wait([running])
    assert {task.state for task in children.tasks} == {"killed"}
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_fifty_children_that_all_delegate_neither_deadlock_nor_pass_the_depth_limit():
    depths = []

    def spawn(spec, depth):
        depths.append(depth)
        return session(scripted(call("Agent", **JOB), "Done."), children.tools(depth))

    children = Children(spawn, lambda event, parent: None)
    parent = session(scripted([call("Agent", **JOB) for _ in range(50)], "Done."), children.tools())
    await collect(parent.send("Go"))
    assert max(depths) == MAX_DEPTH
    assert [task.state for task in children.tasks] == ["completed"] * 50 * MAX_DEPTH


async def test_types_are_found_loosely_and_only_plan_mode_is_read_only():
    [tool] = family(None).tools()
    assert tool.access(call("Agent", **JOB, subagent_type="Explore")).read_only
    general = tool.access(call("Agent", **JOB, subagent_type="general-purpose"))
    assert (general.target, general.read_only) == ("general", False)
    assert "Use: general, explore" in (await use([tool], "Agent", **JOB, subagent_type="x")).text
    assert (await use([tool], "Agent", description="", prompt=" ")).text.startswith("Bad arguments")


@pytest.mark.parametrize(
    ("spec", "name", "allowed"),
    [
        (EXPLORE, "Read", True),
        (EXPLORE, "ReadAndWrite", False),
        (Spec("", "", tools=()), "Read", False),
        (Spec("", "", disallowed=("bash",)), "Bash", False),
        (Spec("", "", disallowed=("mcp__db",)), "mcp__db__drop", False),
        (Spec("", "", disallowed=("mcp__db__*",)), "mcp__db__drop", False),
        (Spec("", "", disallowed=("mcp__db",)), "mcp__db2__drop", True),
    ],
)
def test_which_tools_a_spec_allows(spec, name, allowed):
    assert spec.allows(name) is allowed


async def test_work_that_raises_is_a_failed_task():
    async def work():
        raise ValueError("no such model")

    task = Task("t")
    assert await task.run(work) == Result.error("no such model")
    assert task.state == "failed"
