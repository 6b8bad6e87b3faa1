"""Accumulating a Messages stream."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.events import CallReady
from minicoder.full.common.call_arguments import MALFORMED, parse_arguments
from minicoder.full.common.model_errors import explain
from minicoder.full.providers.messages_api import messages_model
from minicoder.model import ModelError, Request
from tests.support import collect, only

END = [{"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}, {"type": "message_stop"}]


async def parse(events):
    async def post(content):
        for event in events:
            yield event

    return await collect(messages_model("m", post)(Request("", [], [])))


def block(opening, kind, key, pieces):
    deltas = [{"type": "content_block_delta", "index": 0, "delta": {"type": kind, key: p}} for p in pieces]
    start = {"type": "content_block_start", "index": 0, "content_block": opening}
    return [start, *deltas, {"type": "content_block_stop", "index": 0}]


def call(pieces):
    return block({"type": "tool_use", "id": "a", "name": "T"}, "input_json_delta", "partial_json", pieces)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), st.text() | st.integers(), max_size=4), st.integers(1, 9))
async def test_arguments_come_out_whole_however_they_are_sliced(arguments, size):
    raw = json.dumps(arguments)
    events = await parse(call([raw[at : at + size] for at in range(0, len(raw), size)]) + END)
    assert only(CallReady, events)[0].call.input == events[-1].content[0]["input"] == arguments


@pytest.mark.parametrize("raw", ['{"p": "a", "c": "hal', "[1]", '{"p": NaN}', '{"p": "\\ud800"}', "[" * 9999])
def test_broken_arguments_are_never_repaired(raw):
    assert list(parse_arguments(raw)) == [MALFORMED]


async def test_a_call_left_open_by_the_limit_is_marked_broken():
    assert MALFORMED in (await parse(call(['{"p": "a'])[:-1] + END))[-1].content[0]["input"]


async def test_a_stream_without_its_last_event_is_an_error():
    with pytest.raises(ModelError, match="before it was complete"):
        await parse(block({"type": "text"}, "text_delta", "text", ["so far"]) + END[:1])


@pytest.mark.parametrize(("kind", "piece"), [("thinking", "unsigned"), ("text", " \n")])
async def test_blocks_that_the_api_would_refuse_are_dropped(kind, piece):
    assert (await parse(block({"type": kind}, f"{kind}_delta", kind, [piece]) + END))[-1].content == []


def test_error_bodies_of_every_shape_are_explained():
    assert explain([{"error": {"message": "no", "code": 400, "type": "bad"}}]) == "no (bad)"
    assert explain({"message": "long", "code": "context_length_exceeded"}) == "long (context_length_exceeded)"
