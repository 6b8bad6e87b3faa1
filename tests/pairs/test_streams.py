"""The book's model, accumulator, meter and backoff, each beside the full agent's."""

from dataclasses import replace

import pytest

from minicoder import retry, session, streaming
from minicoder.events import Counted, Reply
from minicoder.full.common import budget
from minicoder.full.providers import anthropic, messages_api
from minicoder.full.providers.choose import DEFAULT_MODEL
from minicoder.full.tools.todo import Todos
from minicoder.full.turns import recovery
from minicoder.messages import text
from minicoder.model import ModelError, Request
from mock_model.script import call
from tests.support import collect, scripted

REQUEST = Request("system", [Todos().tool()], [{"role": "user", "content": [text("go")]}])


def shared(events):
    """Only the full agent reports tokens early, and names the model."""
    kept = []
    for event in events:
        if isinstance(event, Reply):
            kept.append(replace(event, model=""))
        elif not isinstance(event, Counted):
            kept.append(event)
    return kept


async def test_both_models_send_the_same_request_and_read_the_same_reply(mock_model):
    mock_model.mock.think = lambda _: [text("One moment."), call("TodoWrite", todos=[])]
    replies = []
    for make in (streaming.anthropic_model, anthropic.anthropic_model):
        events = await collect(make(DEFAULT_MODEL)(REQUEST))
        thought, words, use = events[-1].content
        replies.append((thought["thinking"], words["text"], use["input"], events[-1].stop_reason))
    taught, full = mock_model.exchanges
    assert taught.request == full.request
    assert replies[0] == replies[1]


def pieces():
    """New each time, as an accumulator fills in the blocks that it is given."""
    blocks = [
        ({"type": "thinking", "thinking": "", "signature": "s"}, "thinking_delta", "thinking", "Hm."),
        ({"type": "text", "text": ""}, "text_delta", "text", "Looking."),
        ({"type": "tool_use", "id": "a", "name": "T"}, "input_json_delta", "partial_json", '{"n": 1}'),
    ]
    yield {"type": "message_start", "message": {"usage": {"input_tokens": 9, "cache_read_input_tokens": 4}}}
    for index, (block, kind, key, words) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for letter in words:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: letter}}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}


def accumulated(accumulator):
    events = []
    for piece in pieces():
        events += accumulator.add(piece)
    return shared([*events, accumulator.reply()])


def test_both_accumulators_give_the_same_events():
    taught = accumulated(streaming.Accumulator())
    assert taught == accumulated(messages_api.Accumulator("m"))
    assert taught[-1].content[-1]["input"] == {"n": 1}


@pytest.mark.parametrize("module", [session, budget])
async def test_both_meters_count_the_same_tokens(module):
    purse = module.Budget(max_tokens=200)
    model = module.metered(scripted("one", "two"), purse)
    await collect(model(REQUEST))
    assert purse.spent() == ""
    await collect(model(REQUEST))
    assert purse.spent() == "Used 220 tokens of 200."


@pytest.mark.parametrize("status", [0, 400, 401, 404, 408, 413, 429, 500, 529])
def test_both_backoffs_wait_as_long_and_give_up_together(status, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda low, high: low)
    error = ModelError("failed", status)
    for attempt in range(retry.MAX_RETRIES + 1):
        assert recovery.backoff(error, attempt) == retry.backoff(error, attempt)
