"""The classroom over HTTP: who gets in, and what they are charged."""

import asyncio
import socket
import sqlite3
from contextlib import aclosing, asynccontextmanager, closing

import httpx2
import pytest

from benchmarks.classroom import measure
from course.classroom.ledger import Cost, Ledger
from course.classroom.room import MAX_OUTPUT_TOKENS, Room
from course.classroom.tariff import IMAGE_TOKENS, tariff_for
from minicoder.full.providers.choose import Endpoint
from minicoder.full.providers.connect import connect
from minicoder.full.turns.recovery import is_transient
from minicoder.model import ModelError
from mock_model import answer
from mock_model.backend import ApiError
from mock_model.gateway import gateway, message_start
from mock_model.mock import Mock
from mock_model.server import listen, running

MODEL, KEY = "claude-sonnet-5-6", "the-instructors-own-key"
BODY = {"model": MODEL, "max_tokens": 1000, "messages": [{"role": "user", "content": "Hi"}]}
WORST = tariff_for(MODEL).worst(BODY)


def hello(**settings):
    return Mock(lambda request: [{"type": "text", "text": "Hello there."}], **settings)


@pytest.fixture
def ledger(tmp_path):
    with closing(Ledger(tmp_path / "ledger.sqlite")) as ledger:
        ledger.grow(2)
        yield ledger


@asynccontextmanager
async def seat_one(ledger, backend, **limit):
    with running(Room(backend, MODEL, tariff_for(MODEL, **limit), ledger).app(), listen(0)) as url:
        headers = {"anthropic-version": "2023-06-01", "x-api-key": ledger.seats()[0].token}
        async with httpx2.AsyncClient(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
            yield client


def ask(client, **changes):
    return client.post("/v1/messages", json=BODY | changes)


async def test_only_the_asker_is_charged_and_only_for_what_was_used(ledger):
    async with seat_one(ledger, hello()) as client:
        usage = (await ask(client)).json()["usage"]
    one, two = ledger.seats()
    assert one.dollars == pytest.approx((usage["input_tokens"] * 2 + usage["output_tokens"] * 10) / 1e6)
    assert (one.tokens, two.tokens) == (sum(usage.values()), 0)


async def test_the_model_and_the_longest_reply_are_the_rooms(ledger):
    seen = []
    async with seat_one(ledger, Mock(lambda request: seen.append(request) or [])) as client:
        await ask(client, model="claude-opus-5-6", max_tokens=100_000)
    assert (seen[0]["model"], seen[0]["max_tokens"]) == (MODEL, MAX_OUTPUT_TOKENS)


async def test_what_is_refused_costs_nothing(ledger, monkeypatch):
    monkeypatch.setattr(answer, "MAX_BODY", 500)
    async with seat_one(ledger, hello(faults=["529"])) as client:
        assert (await ask(client, system="x" * 500)).status_code == 413
        assert (await ask(client, max_tokens=-5)).status_code == 400
        assert (await client.post("/mock/faults", json={"faults": []})).status_code == 404
        assert (await ask(client)).status_code == 529
        old = client.headers.pop("x-api-key")
        assert (await ask(client)).status_code == 401
        client.headers["x-api-key"] = old[:-1]
        assert (await ask(client)).status_code == 401
    assert ledger.seats()[0].tokens == 0


async def test_a_burst_waits_its_turn_and_cannot_pass_the_limit(ledger):
    async def wordy(request):
        yield message_start(MODEL)
        await asyncio.sleep(0.02)
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 1000},
        }

    async with seat_one(ledger, wordy, tokens=WORST.tokens + 4000) as client:
        replies = await asyncio.gather(*(ask(client) for _ in range(20)))
    assert sorted(reply.status_code for reply in replies) == [200] * 5 + [402] * 15
    assert ledger.seats()[0].tokens == 5000
    refused = max(replies, key=lambda reply: reply.status_code)
    assert "Ask the instructor" in refused.text
    assert not is_transient(ModelError(refused.text, refused.status_code, refused.headers))


async def test_a_hang_up_is_charged_the_worst_case_which_is_on_disk_from_the_start(ledger, tmp_path):
    async def endless(request):
        yield message_start(MODEL)
        await asyncio.Event().wait()

    async with (
        seat_one(ledger, endless) as client,
        client.stream("POST", "/v1/messages", json=BODY | {"stream": True}),
    ):
        with closing(Ledger(tmp_path / "ledger.sqlite")) as after_a_crash:
            [during, _] = after_a_crash.seats()
    assert during.tokens >= WORST.tokens and ledger.seats()[0] == during


@pytest.mark.parametrize(
    ("failure", "status", "charged"),
    [
        (ApiError(401, "authentication_error", f"Bad key {KEY[:9]}***"), 403, 0),
        (ApiError(502, "api_error", "Request timed out."), 502, WORST.tokens),
        (RuntimeError(KEY), 500, WORST.tokens),
    ],
)
async def test_a_failure_shows_no_key_and_is_charged_if_the_model_may_have_run(
    ledger, caplog, failure, status, charged
):
    async def failing(request):
        raise failure
        yield

    async with seat_one(ledger, failing) as client:
        reply = await ask(client)
    assert (reply.status_code, ledger.seats()[0].tokens) == (status, charged)
    assert KEY[:9] not in reply.text + caplog.text


async def test_a_provider_that_is_down_costs_nothing(ledger):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        provider = connect(Endpoint("messages", MODEL, f"http://127.0.0.1:{deaf.getsockname()[1]}", KEY))
        async with aclosing(provider), seat_one(ledger, gateway(provider, MODEL)) as client:
            assert (await ask(client)).status_code == 502
    assert ledger.seats()[0].tokens == 0


async def test_a_provider_that_counts_nothing_is_not_free(ledger):
    async def silent(request):
        yield message_start(MODEL)
        yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 0}}

    async with seat_one(ledger, silent) as client:
        await ask(client)
    assert ledger.seats()[0].tokens == WORST.tokens


@pytest.mark.parametrize("data", ["", "A" * 1_000_000], ids=["tiny", "large"])
def test_an_image_is_reserved_whatever_its_size(data):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    result = {"type": "tool_result", "tool_use_id": "a", "content": [image]}
    worst = tariff_for(MODEL).worst(BODY | {"messages": [{"role": "user", "content": [result]}]})
    assert IMAGE_TOKENS < worst.tokens - WORST.tokens < IMAGE_TOKENS + 200


@pytest.mark.parametrize("model", ["some-local-model", "claude-haiku-5-5"])
def test_without_a_price_the_limit_is_in_tokens(model):
    assert tariff_for(model).show(Cost(1200, 0)) == "1,200 tokens"
    with pytest.raises(ValueError, match="--tokens"):
        tariff_for(model, dollars=1)


def test_a_ledger_of_format_1_opens_and_a_newer_one_is_left_alone(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "old.sqlite")) as db:
        db.executescript(
            "CREATE TABLE seats (number INTEGER PRIMARY KEY, token, requests, tokens, dollars);"
            "INSERT INTO seats VALUES (1, 'abcd', 3, 900, 0.25); PRAGMA user_version = 1"
        )
    with closing(Ledger(path)) as ledger:
        assert ledger.seats() == [(1, "abcd", 3, 900, 0.25)]
        ledger.run("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="newer"):
        Ledger(path)


def test_the_benchmark_in_small():
    [row] = measure((3,))
    assert (row["requests"], row["errors"], row["mixed_up"], row["wrong_bills"]) == (15, 0, 0, 0)
