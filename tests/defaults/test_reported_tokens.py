"""Every token that a server reported is counted, however the reply ended."""

import json
import threading
from contextlib import aclosing
from http.server import BaseHTTPRequestHandler, HTTPServer

import anthropic
import pytest

from course.classroom.ledger import Ledger
from course.classroom.room import Room
from course.classroom.tariff import tariff_for
from minicoder.events import TextDelta
from minicoder.full.providers.choose import resolve
from minicoder.full.providers.connect import connect
from minicoder.full.turns import recovery
from mock_model.backend import ApiError
from mock_model.gateway import gateway
from mock_model.server import serve
from tests.support import collect

MODEL = "claude-sonnet-5-6"
HELLO = {"model": MODEL, "max_tokens": 100, "messages": [{"role": "user", "content": "Hello"}]}
FAILED = {"error": {"code": "server_error", "message": "Oh."}, "usage": {"input_tokens": 900}}
BROKEN_STREAMS = {
    "messages": {"type": "message_start", "message": {"usage": {"input_tokens": 900}}},
    "chat": {"choices": [{"delta": {"content": "He"}}], "usage": {"prompt_tokens": 900}},
    "responses": {"type": "response.failed", "response": FAILED},
}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(recovery, "FIRST_WAIT_SECONDS", 0)


@pytest.fixture(params=BROKEN_STREAMS)
def breaking(request):
    """The options for a server that reports 900 tokens of input and gets no further."""
    frame = BROKEN_STREAMS[request.param]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            name = f"event: {frame['type']}\n" if "type" in frame else ""
            self.wfile.write(f"{name}data: {json.dumps(frame)}\n\n".encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield {"model": "local", "base_url": url, "protocol": request.param}
        server.shutdown()


async def provider(request):
    async with aclosing(connect(resolve(MODEL))) as connection:
        async for event in connection(request):
            yield event


def reported(mock_model):
    return sum(sum(each.usage.values()) for each in mock_model.exchanges)


async def test_streams_that_keep_breaking_use_up_the_budget(agent, breaking):
    chat = await agent(max_budget_tokens=2000, **breaking)
    events = await collect(chat.send("Hello"))
    assert events[-1].reason == "budget" and chat.project.budget.tokens == 2700


@pytest.mark.parametrize("fault", ["cut", "close", "overloaded-midstream", None])
async def test_each_attempt_is_counted_once(agent, mock_model, fault):
    mock_model.mock.faults = [fault]
    mock_model.script("Hello there.", "Hello there.")
    chat = await agent()
    assert (await collect(chat.send("Hello")))[-1].reason == "finished"
    assert chat.project.budget.tokens == reported(mock_model)


async def test_an_interrupted_reply_is_not_free(agent, mock_model):
    mock_model.mock.pace = 500
    mock_model.script("word " * 5000)
    chat = await agent()
    async with aclosing(chat.send("Hello")) as events:
        async for event in events:
            if isinstance(event, TextDelta):
                break
    assert chat.project.budget.tokens == reported(mock_model) > 1000
    assert chat.project.budget.usd() > 0


def test_the_gateway_passes_on_the_input_count_at_the_start(mock_model):
    mock_model.mock.faults = ["cut"]
    mock_model.script("Hello there.")
    with (
        serve(gateway(provider, MODEL)) as front,
        anthropic.Anthropic(base_url=front.url) as client,
    ):
        with pytest.raises(anthropic.APIStatusError):
            list(client.messages.create(**HELLO, stream=True))
        assert front.exchanges[0].usage["input_tokens"] == mock_model.exchanges[0].usage["input_tokens"] > 0


async def test_a_classroom_seat_pays_for_a_stream_that_fails_before_its_first_word(mock_model, tmp_path):
    mock_model.mock.faults = ["overloaded-midstream"]
    mock_model.script([])
    ledger = Ledger(tmp_path / "ledger.db")
    ledger.grow(1)
    room = Room(gateway(provider, MODEL), MODEL, tariff_for(MODEL), ledger)
    with pytest.raises(ApiError):
        await collect(room.reply(1, HELLO))
    [seat] = ledger.seats()
    ledger.close()
    assert seat.tokens >= reported(mock_model) > 0
