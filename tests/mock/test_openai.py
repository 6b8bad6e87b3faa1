"""Chat Completions and Responses, as OpenAI's SDK sees them."""

import json

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from mock_model.script import call

HI = {"role": "user", "content": "hi"}
FUNCTION = {"name": "Read", "parameters": {"type": "object"}, "strict": False}
CHAT = {"model": "m", "messages": [HI], "tools": [{"type": "function", "function": FUNCTION}]}
RESPONSES = {"model": "m", "input": [HI], "tools": [{"type": "function", **FUNCTION}]}
REASONING = {"effort": "low", "summary": "auto"}
REPLY = ["Reading both.", call("Read", file_path="a" * 80), call("Read", file_path="b")]
CALL = {"id": "a", "type": "function", "function": {"name": "Read", "arguments": "{}"}}
CALLED = {"role": "assistant", "tool_calls": [CALL]}
ITEM = {"type": "function_call", "call_id": "a", "name": "Read", "arguments": "{}"}


def data(response):
    return [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: {")]


def test_a_chat_tool_loop(mock_model, gpt):
    mock_model.script(REPLY, "done")
    with gpt.chat.completions.stream(**CHAT, stream_options={"include_usage": True}) as stream:
        completion = stream.get_final_completion()
    message = completion.choices[0].message
    assert [json.loads(c.function.arguments) for c in message.tool_calls] == [c["input"] for c in REPLY[1:]]
    assert (message.content, completion.choices[0].finish_reason) == (REPLY[0], "tool_calls")
    assert completion.usage.completion_tokens == mock_model.exchanges[0].usage["output_tokens"]
    results = [{"role": "tool", "tool_call_id": c.id, "content": "text"} for c in message.tool_calls]
    history = [{"role": "developer", "content": "Be brief."}, HI, message, *results]
    assert gpt.chat.completions.create(**{**CHAT, "messages": history}).choices[0].message.content == "done"
    seen = mock_model.exchanges[1].request
    assert seen["system"] == [{"type": "text", "text": "Be brief."}]
    assert [[block["type"] for block in m["content"]] for m in seen["messages"]] == [
        ["text"],
        ["text", "tool_use", "tool_use"],
        ["tool_result", "tool_result"],
    ]


def test_a_responses_tool_loop_must_replay_its_reasoning(mock_model, gpt):
    mock_model.script(REPLY, "done")
    with gpt.responses.stream(**RESPONSES, reasoning=REASONING) as stream:
        items = [event.item.to_dict() for event in stream if event.type == "response.output_item.done"]
        assert stream.get_final_response().output_text == REPLY[0]
    assert [item["type"] for item in items] == ["reasoning", "message", "function_call", "function_call"]
    results = [{"type": "function_call_output", "call_id": c["call_id"], "output": "text"} for c in items[2:]]

    def send(*replayed):
        return gpt.responses.create(**{**RESPONSES, "input": [HI, *replayed, *results]})

    with pytest.raises(openai.BadRequestError, match="without its required 'reasoning' item"):
        send(*items[1:])
    with pytest.raises(openai.BadRequestError, match="could not be verified"):
        send({**items[0], "encrypted_content": "forged"}, *items[1:])
    assert send(*items).output_text == "done"


def test_bodies_and_events_fit_the_sdk_types(mock_model, http):
    mock_model.script(*[REPLY] * 5)
    ChatCompletion.model_validate(http.post("/v1/chat/completions", json=CHAT).json())
    chunks = http.post("/v1/chat/completions", json={**CHAT, "stream": True})
    assert TypeAdapter(list[ChatCompletionChunk]).validate_python(data(chunks))
    assert chunks.text.endswith("data: [DONE]\n\n")
    ask = {**RESPONSES, "reasoning": REASONING}
    Response.model_validate(http.post("/v1/responses", json=ask).json())
    mock_model.mock.faults = [None, "overloaded-midstream"]
    adapter = TypeAdapter(list[ResponseStreamEvent])
    for last in ("response.completed", "response.failed"):
        events = adapter.validate_python(data(http.post("/v1/responses", json={**ask, "stream": True})))
        assert [event.sequence_number for event in events] == list(range(len(events)))
        assert events[-1].type == last


def test_the_output_limit_leaves_arguments_cut(mock_model, gpt):
    mock_model.script(REPLY, REPLY)
    choice = gpt.chat.completions.create(**CHAT, max_completion_tokens=16).choices[0]
    response = gpt.responses.create(**RESPONSES, max_output_tokens=16)
    cut = '{"file_path": "' + "a" * 33
    assert (choice.finish_reason, choice.message.tool_calls[0].function.arguments) == ("length", cut)
    assert (response.output[-1].status, response.output[-1].arguments) == ("incomplete", cut)
    assert response.incomplete_details.reason == "max_output_tokens"


def test_reasoning_content_must_come_back_when_it_is_on(mock_model, gpt):
    mock_model.mock.reasoning_content = True
    mock_model.script("one", "two")
    message = gpt.chat.completions.create(**CHAT).choices[0].message
    assert message.reasoning_content
    with pytest.raises(openai.BadRequestError, match="reasoning_content"):
        gpt.chat.completions.create(**{**CHAT, "messages": [HI, {"role": "assistant", "content": "one"}, HI]})
    assert gpt.chat.completions.create(**{**CHAT, "messages": [HI, message, HI]}).choices


def test_errors_come_in_openai_terms(mock_model, gpt):
    mock_model.script(REPLY)
    mock_model.mock.faults = ["529", "overloaded-midstream"]
    with pytest.raises(openai.InternalServerError, match="503"):
        gpt.chat.completions.create(**CHAT)
    with pytest.raises(openai.APIError, match="Overloaded"):
        list(gpt.chat.completions.create(**CHAT, stream=True))
    mock_model.mock.window = 5
    with pytest.raises(openai.BadRequestError, match="maximum context length is 5") as caught:
        gpt.responses.create(**RESPONSES)
    assert caught.value.code == "context_length_exceeded"


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"messages": [HI, CALLED, HI]}, "did not have response messages: a"),
        ({"messages": [HI, CALLED]}, "did not have response messages: a"),
        ({"messages": [HI, {"role": "tool", "tool_call_id": "a", "content": ""}]}, "must be a response"),
        ({"messages": [HI, {"role": "assistant", "content": "a", "tool_calls": []}]}, "minimum length 1"),
        ({"messages": [HI, {"role": "assistant", "content": None}, HI]}, "messages.1.content"),
        ({"tools": [{"type": "function", "function": {"name": "a" * 65}}]}, "tools.0.function.name"),
        ({"stream_options": {"include_usage": True}}, "stream_options"),
        ({"model": "gpt-5.4", "max_tokens": 9}, "max_completion_tokens"),
        ({"model": "gpt-6-sol"}, "/v1/responses"),
        ({"model": "gpt-6.1-sol", "reasoning_effort": "none"}, "/v1/responses"),
    ],
)
def test_chat_refuses(http, more, cause):
    response = http.post("/v1/chat/completions", json={**CHAT, **more})
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"input": [HI, ITEM]}, "No tool output found"),
        (
            {"input": [HI, {"type": "function_call_output", "call_id": "a", "output": ""}]},
            "No tool call found",
        ),
        ({"input": [{"role": "user", "content": [{"type": "text", "text": "a"}]}]}, "input_text"),
        ({"tools": CHAT["tools"]}, "tools.0.name"),
        ({"previous_response_id": "resp_1"}, "stores nothing"),
        ({"model": "gpt-6-sol", "temperature": 0}, "temperature"),
        ({"max_tokens": 99}, "max_tokens"),
    ],
)
def test_responses_refuses(http, more, cause):
    response = http.post("/v1/responses", json={**RESPONSES, **more})
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]


def test_other_kinds_of_tool_are_accepted_but_not_offered_to_the_model(mock_model, gpt):
    mock_model.script(lambda request: ",".join(tool["name"] for tool in request["tools"]))
    tools = [{"type": "web_search"}, {"type": "custom", "name": "patch"}, *RESPONSES["tools"]]
    assert gpt.responses.create(**{**RESPONSES, "tools": tools}).output_text == "Read"
