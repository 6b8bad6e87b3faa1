"""Clients on one side, the gateway in the middle, and the strict mock as the provider."""

import asyncio
import threading
from contextlib import aclosing

import anthropic
import openai
import pytest

from minicoder.events import CallReady, Counted, Reply, Stopped, TextDelta, ThinkingDelta, Usage
from minicoder.full.common.model_errors import is_overflow
from minicoder.full.providers.choose import resolve
from minicoder.full.providers.connect import connect
from minicoder.full.tools.files import file_tools
from minicoder.full.turns.recovery import backoff, is_transient
from minicoder.history import History
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.model import ModelError, Request
from minicoder.tool import Call
from mock_model.gateway import gateway, restored
from mock_model.mock import THOUGHT, Mock
from mock_model.script import call, script
from mock_model.server import serve
from tests.support import collect, only

HELLO = Request("", (), [{"role": "user", "content": [text("Hello")]}])
NAMES = {"messages": "claude-sonnet-5-6", "responses": "gpt-6.2-sol", "chat": "deepseek"}


@pytest.fixture(params=NAMES)
def front(request, mock_model):
    """The gateway's server. Its provider thinks, and refuses a request that loses the thinking."""
    mock_model.mock.reasoning_content, name = True, NAMES[request.param]

    async def model(asked):  # a connection for each request, so that it is closed in the server's own loop
        async with aclosing(connect(resolve(name, None, request.param))) as connection:
            async for event in connection(asked):
                yield event

    with serve(gateway(model, name)) as server:
        yield server


def thought_came_back(mock_model):
    first, second = mock_model.exchanges
    sent, back = first.content[0], second.request["messages"][1]["content"][0]
    return back["thinking"] == THOUGHT and (first.protocol == "chat" or back == sent)


async def test_a_streamed_tool_loop(front, mock_model, reach, root):
    mock_model.script(["Looking.", call("Read", file_path="a"), call("Read", file_path="b")], "Done.")
    agent = Agent(reach(front.url, "messages", "any"), "Be brief.", file_tools(root))
    events = await collect(run(agent, History(), [text("Go")]))
    assert events[-1] == Stopped("finished") and thought_came_back(mock_model)
    assert [ready.call.input["file_path"] for ready in only(CallReady, events)] == ["a", "b"]
    replies = only(Reply, events)
    assert [reply.stop_reason for reply in replies] == ["tool_use", "end_turn"]
    assert [r.usage.total for r in replies] == [sum(each.usage.values()) for each in mock_model.exchanges]
    assert mock_model.exchanges[0].body["model"] in NAMES.values()


def test_the_anthropic_sdk_unstreamed(front, mock_model):
    mock_model.script(call("f", p=1), "Done.")
    messages, tools = [{"role": "user", "content": "Go"}], [{"name": "f", "input_schema": {"type": "object"}}]
    with anthropic.Anthropic(base_url=front.url) as client:
        reply = client.messages.create(model="any", max_tokens=99, tools=tools, messages=messages)
        result = {"type": "tool_result", "tool_use_id": reply.content[1].id, "content": "1"}
        messages += [reply.to_param(), {"role": "user", "content": [result]}]
        reply = client.messages.create(model="any", max_tokens=99, tools=tools, messages=messages)
    assert reply.content[1].text == "Done." and thought_came_back(mock_model)


def test_the_openai_sdk_unstreamed(front, mock_model):
    mock_model.script(call("f", p=1), "Done.")
    items, tools = [{"role": "user", "content": "Go"}], [{"type": "function", "name": "f"}]
    with openai.OpenAI(base_url=f"{front.url}/v1") as client:
        items += client.responses.create(model="any", tools=tools, input=items).output
        items.append({"type": "function_call_output", "call_id": items[2].call_id, "output": "1"})
        reply = client.responses.create(model="any", tools=tools, input=items)
    assert reply.output_text == "Done." and thought_came_back(mock_model)


async def test_failures_keep_their_meaning(front, mock_model, reach):
    model, errors = reach(front.url, "messages"), []
    mock_model.script(*["Some words."] * 3)
    mock_model.mock.faults = ["429", "close", "limit"]
    for _ in range(2):
        with pytest.raises(ModelError) as caught:
            await collect(model(HELLO))
        errors.append(caught.value)
    assert (errors[0].status, backoff(errors[0], 5), is_transient(errors[1])) == (429, 0.02, True)
    assert (await collect(model(HELLO)))[-1].stop_reason == "max_tokens"
    mock_model.mock.window = 0
    with pytest.raises(ModelError) as caught:
        await collect(model(HELLO))
    assert is_overflow(caught.value)


async def test_a_call_is_passed_on_at_once_and_a_hang_up_stops_the_model(reach):
    stopped = threading.Event()

    async def endless(request):
        try:
            yield TextDelta("\n")
            yield CallReady(Call("a", "f", {}))
            await asyncio.Event().wait()
        finally:
            stopped.set()

    with serve(gateway(endless, "m")) as server:
        async with aclosing(reach(server.url, "messages")(HELLO)) as events:
            assert isinstance(await anext(events), Counted)
            assert await anext(events) == CallReady(Call("a", "f", {}))
        assert await asyncio.to_thread(stopped.wait, 60)


async def test_thinking_is_restored_exactly_unless_the_client_changed_the_reply(reach):
    thinking = [{"type": "thinking", "thinking": words, "signature": f"s{words}"} for words in ("a", "")]
    content = [*thinking, text("One."), {"type": "redacted_thinking", "data": "d"}, text("Two.")]

    async def model(request):
        for event in (ThinkingDelta("a"), TextDelta("One."), TextDelta("Two.")):
            yield event
        yield Reply(content, "end_turn", Usage(), "m")

    with serve(gateway(model, "m")) as server:
        shown = (await collect(reach(server.url, "messages")(HELLO)))[-1].content
    assert restored(shown) == content
    assert restored([shown[0], text("Edited."), shown[2]]) == [text("Edited.")]
    assert restored([shown[1], {**shown[2], "signature": "gateway:[1]"}]) == [shown[1]]


@pytest.mark.parametrize("protocol", NAMES)
async def test_a_server_with_a_key_takes_no_other(reach, monkeypatch, protocol):
    with serve(Mock(script("Hi.")), key="right") as server:
        monkeypatch.setenv("MINICODER_API_KEY", "wrong")
        with pytest.raises(ModelError) as caught:
            await collect(reach(server.url, protocol)(HELLO))
        monkeypatch.setenv("MINICODER_API_KEY", "right")
        reply = (await collect(reach(server.url, protocol)(HELLO)))[-1]
    assert (caught.value.status, reply.content[-1]) == (401, text("Hi."))
