"""A plain key goes without the SDK, and neither the server nor the agent can tell."""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace

import anthropic
import httpx2
import pytest

from minicoder.events import Reply
from minicoder.full.providers import plain_key
from minicoder.full.providers.anthropic import anthropic_model
from minicoder.full.providers.choose import DEFAULT_MODEL, Endpoint
from minicoder.full.providers.connect import connect
from minicoder.full.providers.messages_api import messages_model
from minicoder.full.tools.todo import Todos
from minicoder.messages import text
from minicoder.model import ModelError, Request
from tests.support import collect

REQUEST = Request("system", [Todos().tool()], [{"role": "user", "content": [text("Grüß dich")]}])
WORDS = "Grüße\u2028世界"


def frame(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields}, ensure_ascii=False)}\n\n"


def problem(kind):
    return {"error": {"type": kind, "message": "No."}}


def http(status, body="", *headers):
    return "\r\n".join([f"HTTP/1.1 {status} X", "connection: close", *headers, "", body]).encode()


def stream(body, *headers):
    return http(200, body, "content-type: text/event-stream", *headers)


BEGUN = (
    frame("message_start", message={"usage": {"input_tokens": 9}})
    + frame("ping")
    + frame("content_block_start", index=0, content_block=text(""))
    + frame("content_block_delta", index=0, delta={"type": "text_delta", "text": WORDS})
)
END = frame("message_delta", delta={"stop_reason": "end_turn"}) + frame("message_stop")
CALL = {"type": "tool_use", "id": "a", "name": "Write", "input": {"content": "x" * 1_100_000}}
WHOLE = {
    "usual": stream(BEGUN + END),
    "CRLF": stream((BEGUN + END).replace("\n", "\r\n")),
    "no content type": http(200, BEGUN + END),
    "a comment and [DONE]": stream(": wait\n\n" + BEGUN + END + "data: [DONE]\n\n"),
    "a huge event": stream(BEGUN + frame("content_block_start", index=1, content_block=CALL) + END),
}
FAILED = {
    "bad request": (http(400, json.dumps(problem("invalid_request_error"))), 400),
    "bad key": (http(401, json.dumps(problem("authentication_error"))), 401),
    "rate limit": (http(429, json.dumps(problem("rate_limit_error")), "Retry-After: 7"), 429),
    "a proxy's page": (http(502, "<h1>Bad gateway</h1>\n"), 502),
    "strange JSON": (http(404, '{"detail": "Not Found"}'), 404),
    "no body": (http(529), 529),
    "a dropped error": (http(503, "", "content-length: 99"), 503),
    "overloaded inside": (stream(BEGUN + frame("error", **problem("overloaded_error"))), 0),
    "billing inside": (stream(BEGUN + frame("error", **problem("billing_error"))), 402),
    "text inside": (stream(BEGUN + "event: error\ndata: Oh no\n\n"), 0),
    "not JSON": (stream(BEGUN + "event: message_delta\ndata: {\n\n"), 400),
    "ended early": (stream(BEGUN + "event: message_delta\ndata: {"), 0),
    "dropped": (stream(BEGUN, "content-length: 9999"), 0),
    "hung up": (b"", 0),
}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@asynccontextmanager
async def answering(reply, *, stall=False):
    """Yields a server's address, and the lines of the head and the body of each request."""
    seen = []

    async def answer(reader, writer):
        with suppress(ConnectionError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            [length] = [line.split()[1] for line in head if line.startswith("Content-Length")]
            seen.append((head, await reader.readexactly(int(length))))
            writer.write(reply)
            await writer.drain()
            if stall:
                await reader.read()
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", seen


async def outcome(model):
    events = []
    try:
        async for event in model(REQUEST):
            events.append(event)
    except ModelError as error:
        events.append((error.status, str(error), error.headers.get("retry-after")))
    return events


async def agreed_ending(url, **sdk_options):
    async with anthropic.AsyncAnthropic(api_key="key", base_url=url, max_retries=0, **sdk_options) as sdk:
        expected = await outcome(anthropic_model(DEFAULT_MODEL, sdk))
    async with aclosing(plain_key.PlainClient(url, "key", "Authorization", {})) as client:
        assert await outcome(messages_model(DEFAULT_MODEL, client.post)) == expected
    return expected[-1]


@pytest.mark.parametrize("custom", ["", "X-Team: a:b\nno colon\nAuthorization: Basic abc"])
async def test_the_same_request(monkeypatch, custom):
    async with answering(WHOLE["usual"]) as (url, seen):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{url}/under")
        monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", custom)
        async with anthropic.AsyncAnthropic(api_key="key") as sdk:
            await collect(anthropic_model(DEFAULT_MODEL, sdk)(REQUEST))
        async with aclosing(connect(Endpoint("messages", DEFAULT_MODEL, f"{url}/under", "key"))) as plain:
            await collect(plain(REQUEST))
    requests = []
    for head, body in seen:
        lines = [line for line in head if not line.lower().startswith(("x-stainless", "user-agent"))]
        requests.append((sorted(lines), body))
    assert requests[0] == requests[1]


@pytest.mark.parametrize("name", WHOLE)
async def test_the_same_events(name):
    async with answering(WHOLE[name]) as (url, _):
        reply = await agreed_ending(url)
    assert isinstance(reply, Reply) and reply.content[0] == text(WORDS)


@pytest.mark.parametrize("name", FAILED)
async def test_the_same_errors(name):
    reply, expected = FAILED[name]
    async with answering(reply) as (url, _):
        status, _, wait = await agreed_ending(url)
    assert status == expected
    assert wait == ("7" if status == 429 else None)


async def test_the_same_timeout_before_a_reply(monkeypatch):
    assert plain_key.TIMEOUT == anthropic.DEFAULT_TIMEOUT
    monkeypatch.setattr(plain_key, "TIMEOUT", httpx2.Timeout(5, read=0.05))
    async with answering(b"", stall=True) as (url, _):
        ending = await agreed_ending(url, timeout=plain_key.TIMEOUT)
    assert ending == (0, "The request timed out (ReadTimeout)", None)


async def test_the_same_timeout_within_a_reply(monkeypatch):
    monkeypatch.setattr(plain_key, "MAX_SILENT_SECONDS", 0.05)
    monkeypatch.setattr("anthropic._base_client.DEFAULT_STREAM_IDLE_TIMEOUT", 0.05)
    async with answering(stream(BEGUN), stall=True) as (url, _):
        assert await agreed_ending(url) == (0, "The request timed out (ReadTimeout)", None)


async def test_the_same_refused_connection():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, message, _ = await agreed_ending(f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert status == 0 and "Connect" in message


async def test_a_redirect_takes_no_key_to_another_server():
    async with answering(WHOLE["usual"]) as (other, seen):
        redirect = http(307, "", f"location: {other}/v1/messages")
        async with answering(redirect) as (url, _):
            assert isinstance(await agreed_ending(url), Reply)
            endpoint = Endpoint("messages", DEFAULT_MODEL, url, "key")
            async with aclosing(connect(replace(endpoint, key_header="x-api-key"))) as cloud:
                assert (await outcome(cloud))[-1][0] == 307
    assert len(seen) == 2
    assert not any("Bearer" in line for head, _ in seen for line in head)


def test_a_plain_start_imports_no_sdk(mock_model, root):
    mock_model.script("Hello there.")
    command = [sys.executable, "-X", "importtime", "-m", "minicoder", "-p", "Hi"]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == "Hello there.\n"
    assert "httpx2" in imported and not imported & {"anthropic", "openai", "mcp"}
