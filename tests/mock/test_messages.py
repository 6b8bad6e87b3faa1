"""The Messages protocol, as Anthropic's SDK sees it."""

import json

import anthropic
import pytest
from anthropic.types import Message, ModelInfo, RawMessageStreamEvent
from pydantic import TypeAdapter

from mock_model.script import call

ASK = {"model": "mock", "max_tokens": 1000, "messages": [{"role": "user", "content": "hi"}]}
THINK = {"type": "adaptive", "display": "summarized"}
WRITE = call("Write", file_path="é.txt", content="a line\n" * 40)


def test_a_streamed_reply_equals_the_unstreamed_one(mock_model, claude):
    mock_model.script(*[["Writing ✓", WRITE]] * 2)
    whole = claude.messages.create(**ASK, thinking=THINK)
    with claude.messages.stream(**ASK, thinking=THINK) as stream:
        streamed = stream.get_final_message()
    assert streamed.model_dump(exclude_none=True) == whole.model_dump(exclude_none=True)
    assert [block.type for block in whole.content] == ["thinking", "text", "tool_use"]
    assert (whole.content[2].input, whole.stop_reason) == (WRITE["input"], "tool_use")


def test_bodies_and_events_fit_the_sdk_types(mock_model, post):
    mock_model.script(*[["Writing", WRITE]] * 2)
    Message.model_validate(post(thinking=THINK).json())
    lines = post(thinking=THINK, stream=True).text.splitlines()
    events = [json.loads(line[6:]) for line in lines if line.startswith("data: ")]
    assert events.pop(1) == {"type": "ping"}
    assert len(TypeAdapter(list[RawMessageStreamEvent]).validate_python(events)) > 20


def test_a_tool_loop_gets_new_ids_that_repeat_between_runs(mock_model, claude):
    def run():
        mock_model.script(*[[call("Read"), call("Read")]] * 3)
        messages, ids = list(ASK["messages"]), []
        for _ in range(3):
            reply = claude.messages.create(**{**ASK, "messages": messages}, thinking=THINK)
            results = [{"type": "tool_result", "tool_use_id": block.id} for block in reply.content[1:]]
            messages += [reply.to_param(), {"role": "user", "content": results}]
            ids += [result["tool_use_id"] for result in results]
        return ids

    first = run()
    assert len(set(first)) == 6
    assert run() == first


def test_max_tokens_cuts_a_call_in_the_middle_of_its_json(mock_model, claude):
    mock_model.script(WRITE)
    events = list(claude.messages.create(**{**ASK, "max_tokens": 10}, stream=True))
    sent = "".join(event.delta.partial_json for event in events if event.type == "content_block_delta")
    assert sent == '{"file_path": "é.txt", "content": "a li'
    assert (events[-2].delta.stop_reason, events[-2].usage.output_tokens) == ("max_tokens", 10)


def test_a_stop_sequence_ends_the_reply(mock_model, claude):
    mock_model.script(["one END two", WRITE])
    reply = claude.messages.create(**ASK, stop_sequences=["two", "END"])
    assert [block.text for block in reply.content] == ["one "]
    assert (reply.stop_reason, reply.stop_sequence) == ("stop_sequence", "END")


def test_the_window_is_reported_and_enforced(mock_model, claude):
    mock_model.mock.window = 50
    mock_model.script("word " * 100)
    assert ModelInfo.model_validate(claude.models.retrieve("any").to_dict()).max_input_tokens == 50
    assert "mock" in [model.id for model in claude.models.list()]
    long = [{"role": "user", "content": "x" * 400}]
    tokens = claude.messages.count_tokens(model="mock", messages=long).input_tokens
    with pytest.raises(anthropic.BadRequestError, match=f"prompt is too long: {tokens} tokens > 50 maximum"):
        claude.messages.create(**{**ASK, "messages": long})
    reply = claude.messages.create(**ASK)
    assert reply.stop_reason == "model_context_window_exceeded"
    assert reply.usage.input_tokens + reply.usage.output_tokens == 50


@pytest.mark.parametrize(("fault", "status"), [("429", 429), ("529", 529), ("500", 500)])
def test_an_error_fault_spends_no_scripted_reply(mock_model, claude, fault, status):
    mock_model.script("one", "two")
    mock_model.mock.faults = [None, fault]
    assert claude.messages.create(**ASK).content[0].text == "one"
    with pytest.raises(anthropic.APIStatusError) as caught:
        claude.messages.create(**ASK, stream=True)
    assert caught.value.status_code == status
    assert ("retry-after-ms" in caught.value.response.headers) == (status != 500)
    assert claude.messages.create(**ASK).content[0].text == "two"


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("fault", "error"),
    [("cut", anthropic.APIConnectionError), ("overloaded-midstream", anthropic.APIStatusError)],
)
def test_a_broken_reply_raises_and_logs_nothing(mock_model, claude, caplog, fault, error, stream):
    mock_model.script(WRITE)
    mock_model.mock.faults = [fault]
    with pytest.raises(error):
        list(claude.messages.create(**ASK, stream=stream))
    assert mock_model.exchanges[0].error
    assert not caplog.records


def test_a_clean_close_leaves_the_last_block_open(mock_model, claude):
    mock_model.script([call("Read", file_path="a"), WRITE])
    mock_model.mock.faults = ["close"]
    kinds = [event.type for event in claude.messages.create(**ASK, stream=True)]
    assert (kinds.count("content_block_stop"), kinds[-1]) == (1, "content_block_delta")


def test_limit_and_refusal(mock_model, claude):
    mock_model.script("12345678")
    mock_model.mock.faults = ["refusal", "limit"]
    refused, cut = claude.messages.create(**ASK), claude.messages.create(**ASK)
    assert (refused.stop_reason, refused.stop_details.type, refused.content) == ("refusal", "refusal", [])
    assert (cut.stop_reason, cut.content[0].text) == ("max_tokens", "1234")
