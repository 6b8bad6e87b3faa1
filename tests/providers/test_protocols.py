"""What every provider owes the loop, checked against the strict mock and against recorded streams."""

from pathlib import Path

import pytest

from minicoder.events import CallReady, Reply, Stopped, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.call_arguments import MALFORMED
from minicoder.full.common.model_errors import is_overflow
from minicoder.full.tools.files import file_tools
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.recovery import backoff, is_transient, shedding_thinking
from minicoder.history import History, without_thinking
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.model import ModelError, Request
from minicoder.tool import Result
from mock_model.script import call
from tests.support import collect, only

HELLO = Request("Be brief.", (), [{"role": "user", "content": [text("Hello")]}])
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}}
both = pytest.mark.parametrize(("protocol", "name"), [("responses", "gpt-6.2-sol"), ("chat", "gpt-6-sol")])


@both
async def test_a_tool_loop(mock_model, reach, root, protocol, name):
    (root / "a.txt").write_text("alpha")
    mock_model.script(["Looking.", call("Read", file_path="a.txt"), call("Read", file_path="b")], "Done.")
    agent = Agent(reach(mock_model.url, protocol, name), "Be brief.", file_tools(root))
    events = await collect(run(agent, History(), [text("Go")]))
    assert events[-1] == Stopped("finished")
    first = only(Reply, events)[0]
    ids = [block["id"] for block in first.content if block["type"] == "tool_use"]
    assert [ready.call.id for ready in only(CallReady, events)] == ids
    assert (first.stop_reason, first.model) == ("tool_use", name)
    assert first.usage.total == sum(mock_model.exchanges[0].usage.values())
    assert "".join(delta.text for delta in only(TextDelta, events)) == "Looking.Done."
    found, missing = mock_model.exchanges[1].request["messages"][-1]["content"]
    assert "alpha" in found["content"] and missing["content"].startswith("Error: ")


@both
async def test_cached_tokens_are_counted_once(mock_model, reach, protocol, name):
    mock_model.script("One.", "Two.")
    model, long = reach(mock_model.url, protocol, name), Request("word " * 2000, (), HELLO.messages)
    first, second = [(await collect(model(long)))[-1].usage for _ in range(2)]
    assert second.cache_read > 1000 and second.total == first.total


@both
async def test_an_image_in_a_result_arrives(mock_model, reach, protocol, name):
    mock_model.script("I see.")
    uses = [{"type": "tool_use", "id": id, "name": "Look", "input": {}} for id in "ab"]
    results = [Result("A picture.", images=(IMAGE,)).block("a"), Result("None.").block("b")]
    messages = [*HELLO.messages, {"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    await collect(reach(mock_model.url, protocol, name)(Request("", (), messages)))
    assert repr(IMAGE) in repr(mock_model.exchanges[0].request["messages"][-1])


@both
@pytest.mark.parametrize("fault", ["429", "529", "500", "cut", "close", "overloaded-midstream"])
async def test_a_passing_failure_can_be_retried(mock_model, reach, protocol, name, fault):
    mock_model.script("Some words that never end.")
    mock_model.mock.faults = [fault]
    with pytest.raises(ModelError) as caught:
        await collect(reach(mock_model.url, protocol, name)(HELLO))
    assert is_transient(caught.value) and len(mock_model.exchanges) == 1
    assert fault != "429" or backoff(caught.value, 5) == 0.02


@both
async def test_a_cut_write_is_not_run_and_is_replayed_as_valid_json(
    mock_model, reach, root, protocol, name, monkeypatch
):
    monkeypatch.setattr("minicoder.full.turns.broken_replies.RAISED_MAX_TOKENS", 0)  # no more room to give
    mock_model.script(call("Write", file_path="a", content="x" * 200), "Sorry.")
    mock_model.mock.faults = ["limit"]
    agent = Agent(reach(mock_model.url, protocol, name), "", file_tools(root))
    events = await collect(hardened_turn(agent, History())([text("Go")]))
    assert only(Reply, events)[0].stop_reason == "max_tokens" and len(only(CallReady, events)) == 1
    assert MALFORMED in mock_model.exchanges[1].request["messages"][1]["content"][-1]["input"]
    assert events[-1] == Stopped("finished") and not (root / "a").exists()


@both
async def test_refusal_and_overflow(mock_model, reach, protocol, name):
    model, mock_model.mock.faults = reach(mock_model.url, protocol, name), ["refusal"]
    assert (await collect(model(HELLO)))[-1].stop_reason == "refusal"
    mock_model.mock.window = 1
    with pytest.raises(ModelError) as caught:
        await collect(model(HELLO))
    assert is_overflow(caught.value)


@both
async def test_foreign_thinking_is_left_out(mock_model, reach, protocol, name):
    mock_model.script("Fine.")
    signatures = ("EqQBCkgI", f"{protocol}:not json", "chat:{}" if protocol != "chat" else "responses:[]")
    thoughts = [{"type": "thinking", "thinking": "secret", "signature": each} for each in signatures]
    said = {
        "role": "assistant",
        "content": [*thoughts, {"type": "redacted_thinking", "data": "x"}, text("Hi")],
    }
    await collect(
        reach(mock_model.url, protocol, name)(Request("", (), [*HELLO.messages, said, *HELLO.messages]))
    )
    assert mock_model.exchanges[0].request["messages"][1]["content"] == [text("Hi")]


@pytest.mark.parametrize(("protocol", "name"), [("responses", "gpt-6.2-sol"), ("chat", "deepseek")])
async def test_reasoning_goes_back_and_can_be_dropped(mock_model, reach, root, protocol, name):
    mock_model.mock.reasoning_content = True
    mock_model.script(call("Read", file_path="a"), "Done.", "Again.")
    agent, history = Agent(reach(mock_model.url, protocol, name), "", file_tools(root)), History()
    events = await collect(run(agent, history, [text("Go")]))
    thought = mock_model.exchanges[0].content[0]["thinking"]
    assert "".join(delta.text for delta in only(ThinkingDelta, events)) == thought * 2
    assert mock_model.exchanges[1].request["messages"][1]["content"][0]["thinking"] == thought
    history.rewrite(without_thinking(history.messages))
    assert (await collect(run(agent, history, [text("More")])))[-1] == Stopped("finished")


async def test_reasoning_that_the_server_cannot_read_is_shed(mock_model, reach):
    mock_model.script("One.", "Two.")
    history = History()
    agent = Agent(shedding_thinking(reach(mock_model.url, "responses", "gpt-6-sol"), history), "", ())
    await collect(run(agent, history, [text("Go")]))
    block = history.messages[1]["content"][0]
    block["signature"] = block["signature"].replace('"encrypted_content":"', '"encrypted_content":"x')
    assert (await collect(run(agent, history, [text("More")])))[-1] == Stopped("finished")
    assert [each.status for each in mock_model.exchanges] == [200, 400, 200]


@pytest.mark.parametrize(
    ("protocol", "file", "cached"),
    [("chat", "chat_completions", 0), ("responses", "responses", 229), ("messages", "messages", 229)],
)
async def test_streams_recorded_from_llama_cpp(playback, reach, protocol, file, cached):
    playback.replies = [(Path(__file__).parent / "streams" / f"{file}.sse").read_text()]
    ready, reply = only(CallReady | Reply, await collect(reach(playback.url, protocol)(HELLO)))
    assert (ready.call.name, ready.call.input) == ("read", {"path": "greeting.txt"})
    assert [block["id"] for block in reply.content] == [ready.call.id]
    assert (reply.stop_reason, reply.usage) == ("tool_use", Usage(230 - cached, 33, cached))
