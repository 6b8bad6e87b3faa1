"""The loop and the session, on the real SDK, against the strict mock."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from functools import partial

import pytest

from minicoder.events import Again, Reply, Retrying, ThinkingDelta, ToolFinished, ToolStarted, Usage
from minicoder.full.common.budget import Budget, metered
from minicoder.full.providers.anthropic import anthropic_model
from minicoder.full.providers.choose import DEFAULT_MODEL
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.shell import bash_tool
from minicoder.full.turns import broken_replies, recovery
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.recovery import backoff, shedding_thinking
from minicoder.full.turns.session import Session
from minicoder.history import History
from minicoder.loop import Agent
from minicoder.model import ModelError, Request
from minicoder.retry import retrying
from minicoder.tool import Result
from mock_model.script import call
from tests.support import collect, only, scripted

WRITE = call("Write", file_path="out.txt", content="word " * 200)
READ = call("Read", file_path="in.txt")


@pytest.fixture
def start(root, mock_model, monkeypatch):
    monkeypatch.setattr(recovery, "FIRST_WAIT_SECONDS", 0)
    (root / "in.txt").write_text("hello")

    def start(history=None, budget=None, max_turns=None, **changes):
        history, budget = history or History(), budget or Budget()
        model = shedding_thinking(metered(retrying(anthropic_model(DEFAULT_MODEL), backoff), budget), history)
        agent = replace(Agent(model, "system", [*file_tools(root), bash_tool(root)]), **changes)
        return Session(hardened_turn(agent, history), budget, max_turns)

    return start


@pytest.fixture
def output_limits(monkeypatch):
    def set_to(usual, raised):
        monkeypatch.setattr("minicoder.loop.Request", partial(Request, max_tokens=usual))
        monkeypatch.setattr(broken_replies, "RAISED_MAX_TOKENS", raised)

    return set_to


async def test_thinking_is_replayed_and_the_prefix_is_cached(start, mock_model):
    mock_model.script(READ, READ, "done")
    events = await collect(start(system="long " * 2000).send("go"))
    assert events[-1].reason == "finished" and only(ThinkingDelta, events) and not only(Retrying, events)
    last = mock_model.exchanges[-1]
    assert last.request["messages"][1]["content"][0]["signature"]
    assert last.usage["cache_read_input_tokens"] > 0


@pytest.mark.parametrize("fault", ["429", "529", "500", "overloaded-midstream", "cut", "close"])
async def test_a_passing_fault_is_held_back(start, mock_model, root, fault):
    mock_model.mock.faults = [fault, fault, fault]
    mock_model.mock.think = lambda request: (
        [WRITE, READ] if len(request["messages"]) == 1 else [{"type": "text", "text": "done"}]
    )
    events = await collect(start().send("go"))
    assert events[-1].reason == "finished" and len(only(Retrying, events)) == 3
    assert [each.call.name for each in only(ToolStarted, events)] == ["Write", "Read"]


async def test_a_fault_that_lasts_ends_the_run_and_runs_no_write(start, mock_model, root):
    mock_model.mock.faults = ["close"] * 20
    mock_model.mock.think = lambda _: [WRITE, {"type": "text", "text": "and some more words"}]
    events = await collect(start().send("go"))
    assert events[-1].reason == "error" and len(mock_model.exchanges) == recovery.MAX_RETRIES + 1
    assert not (root / "out.txt").exists()


@pytest.mark.parametrize(
    "error",
    [
        ModelError("bad key", 401),
        ModelError("quota (insufficient_quota)", 429),
        ModelError("come back tomorrow", 429, {"retry-after": "86400"}),
    ],
)
async def test_what_waiting_cannot_cure_is_not_retried(start, error):
    events = await collect(start(model=retrying(scripted(error), backoff)).send("go"))
    assert [(event.reason, event.detail) for event in events] == [("error", str(error))]


async def test_a_cut_reply_is_asked_for_again_with_more_room(start, mock_model, root, output_limits):
    output_limits(60, 64_000)
    mock_model.script(WRITE, WRITE, "done")
    events = await collect(start().send("go"))
    assert [each.reason for each in only(Again, events)] == ["raised_limit", "tool_results"]
    assert (root / "out.txt").read_text() == "word " * 200


async def test_the_room_lasts_until_the_next_prompt(start, mock_model, output_limits):
    output_limits(60, 64_000)
    mock_model.script(WRITE, WRITE, "done", "done")
    session = start()
    await collect(session.send("go"))
    await collect(session.send("again"))
    assert [each.request["max_tokens"] for each in mock_model.exchanges] == [60, 64_000, 64_000, 60]


async def test_arguments_cut_at_the_limit_never_run(start, mock_model, root, output_limits):
    output_limits(80, 80)
    mock_model.script([call("Write", file_path="first", content="x"), WRITE], "done")
    events = await collect(start().send("go"))
    assert [each.reason for each in only(Again, events)] == ["cut_reply"] and events[-1].reason == "finished"
    assert [path.name for path in root.iterdir()] == ["in.txt"]
    *results, note = mock_model.exchanges[-1].request["messages"][-1]["content"]
    assert [result["is_error"] for result in results] == [True, True] and "changed nothing" in note["text"]


async def test_replies_that_are_always_cut_end_the_run(start, mock_model, output_limits):
    output_limits(60, 70)
    mock_model.mock.think = lambda _: [WRITE]
    assert (await collect(start().send("go")))[-1].reason == "error"
    assert len(mock_model.exchanges) == broken_replies.MAX_BROKEN_REPLIES + 1


def ending_with(model, *reasons):
    """The same model, with these stop reasons in place of its own."""
    waiting = iter(reasons)

    async def stream(request):
        async for event in model(request):
            yield replace(event, stop_reason=next(waiting)) if isinstance(event, Reply) else event

    return stream


async def test_calls_run_even_if_the_server_says_that_it_has_finished(start, mock_model, root):
    mock_model.script(WRITE, "done")
    await collect(start(model=ending_with(anthropic_model(DEFAULT_MODEL), "end_turn", "end_turn")).send("go"))
    assert (root / "out.txt").exists() and len(mock_model.exchanges) == 2


async def test_a_reply_that_missed_its_schema_is_dropped_and_asked_for_again(start, mock_model, root):
    mock_model.script(WRITE, "done")
    model = ending_with(anthropic_model(DEFAULT_MODEL), "schema_enforcement_failed", "end_turn")
    assert len(only(Retrying, await collect(start(model=model).send("go")))) == 1
    first, second = mock_model.exchanges
    assert first.body == second.body and not (root / "out.txt").exists()


async def test_a_refusal_is_a_stop_and_the_conversation_goes_on(start, mock_model):
    mock_model.mock.faults = ["refusal"]
    mock_model.script("fine")
    session = start()
    assert [(await collect(session.send(each)))[-1].reason for each in "ab"] == ["refusal", "finished"]


@pytest.mark.parametrize(
    ("limits", "reason", "requests"),
    [
        (lambda: {"max_turns": 3}, "turn_limit", 3),
        (lambda: {"budget": Budget(max_tokens=1)}, "budget", 1),
        (lambda: {"budget": Budget(max_usd=1e-6)}, "budget", 1),
        (lambda: {"budget": Budget(max_usd=0)}, "budget", 0),
        (dict, "stuck", 8),
    ],
)
async def test_limits(start, mock_model, limits, reason, requests):
    mock_model.mock.think = lambda _: [READ]
    assert (await collect(start(**limits()).send("go")))[-1].reason == reason
    assert len(mock_model.exchanges) == requests


async def test_a_result_can_stop_the_run_before_the_next_write(start, mock_model, root):
    async def stop(_):
        return Result("no", stop="enough")

    read, write, _ = file_tools(root)
    mock_model.script([READ, WRITE], "fine")
    session = start(tools=[replace(read, run=stop), write])
    last = (await collect(session.send("go")))[-1]
    assert (last.reason, last.detail) == ("hook", "enough") and not (root / "out.txt").exists()
    assert (await collect(session.send("again")))[-1].reason == "finished"


async def test_cancelling_keeps_finished_results_and_leaves_valid_history(start, mock_model):
    mock_model.script([READ, call("Bash", command="sleep 600"), WRITE], "fine")
    history, sleeping = History(), asyncio.Event()
    session = start(history)

    async def watch():
        async for event in session.send("go"):
            if isinstance(event, ToolStarted) and event.call.name == "Bash":
                sleeping.set()

    task = asyncio.create_task(watch())
    await sleeping.wait()
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    assert session.stopped.reason == "aborted"
    assert [block["is_error"] for block in history.messages[-1]["content"]] == [False, True, True]
    assert (await collect(session.send("again")))[-1].reason == "finished"
    assert all(each.status == 200 for each in mock_model.exchanges)


async def test_closing_after_any_event_leaves_valid_history_and_no_task(start, mock_model):
    mock_model.mock.think = lambda _: [{"type": "text", "text": "hm"}, READ, call("Bash", command="true")]
    session = start()
    for count in range(1, 18):
        async with aclosing(session.send("go")) as events:
            for _ in range(count):
                await anext(events)
        assert not [task for task in asyncio.all_tasks() if "Scheduler" in repr(task)]
    assert all(each.status == 200 for each in mock_model.exchanges)


async def test_thinking_signed_for_other_tools_is_shed(start, mock_model, root):
    mock_model.script(READ, "one", "two")
    history = History()
    await collect(start(history).send("go"))
    events = await collect(start(history, tools=file_tools(root)).send("again"))
    assert events[-1].reason == "finished" and len(only(Retrying, events)) == 1


async def test_a_lone_surrogate_never_reaches_the_api(start, mock_model, root):
    async def odd(_):
        return Result("caf\udce9")

    mock_model.script(READ, "done")
    events = await collect(start(tools=[replace(file_tools(root)[0], run=odd)]).send("caf\udce9"))
    assert events[-1].reason == "finished" and only(ToolFinished, events)


def test_an_unknown_price_is_unknown_not_zero():
    budget = Budget(max_usd=1)
    budget.charge("claude-sonnet-5-6", Usage(1_000_000, 100_000))
    assert budget.usd() == 3
    budget.charge("other", Usage(1))
    assert budget.usd() is None
    with pytest.raises(ValueError, match="unknown"):
        budget.require_price("other")
