"""The server around the protocols: its log, scripts, pacing, other backends and the command line."""

import asyncio
import json
import socket
import subprocess
import sys
import threading

import httpx2
import pytest

from mock_model.backend import ApiError
from mock_model.mock import Mock
from mock_model.prompt import BYTES_PER_TOKEN
from mock_model.script import call, script
from mock_model.server import serve

ASK = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
KEY = {"authorization": "Bearer any"}


def chat(url, **more):
    return httpx2.post(f"{url}/v1/chat/completions", json={**ASK, **more}, headers=KEY, trust_env=False)


def test_an_exchange_records_the_reply_and_its_times_but_no_key(mock_model, post):
    mock_model.script(["Reading", call("Read", file_path="a")])
    reply = post(headers={"authorization": "Bearer hush"}).json()
    post([])
    good, bad = mock_model.exchanges
    assert (good.protocol, good.status, good.stop_reason) == ("messages", 200, "tool_use")
    assert (good.content, good.usage) == (reply["content"], reply["usage"])
    assert json.loads(good.raw) == good.body == good.request
    times = [good.arrived, good.first_event, *(t for s in good.spans for t in (s.start, s.end)), good.ended]
    assert len(times) == 7 and times == sorted(times)
    assert "hush" not in str(vars(good))
    assert (bad.status, bad.error) == (400, "messages: at least one message is required")


def test_a_script_that_fails_or_runs_out_is_not_worth_retrying(mock_model, post):
    mock_model.script(lambda request: request["nothing"])
    failed, spent = post(), post()
    assert (failed.status_code, spent.status_code) == (400, 400)
    assert "KeyError('nothing')" in failed.text
    assert "run out" in spent.text


def test_a_paced_reply_is_never_early(mock_model, post):
    mock_model.mock.pace = 1000
    mock_model.script("x" * 100 * BYTES_PER_TOKEN)
    post(stream=True)
    assert mock_model.exchanges[0].ended - mock_model.exchanges[0].arrived > 0.08


def test_a_client_that_hangs_up_ends_the_stream():
    closed = threading.Event()

    async def endless(request):
        try:
            yield {"type": "message_start", "message": {"id": "a", "model": "m", "usage": {}}}
            await asyncio.Event().wait()
        finally:
            closed.set()

    with serve(endless) as server:
        url = f"{server.url}/v1/chat/completions"
        with httpx2.stream(
            "POST", url, json={**ASK, "stream": True}, headers=KEY, trust_env=False
        ) as response:
            next(response.iter_lines())
        assert closed.wait(60)
    assert server.exchanges[0].error == "The client hung up."


def test_stopping_does_not_wait_for_a_reply_in_progress(caplog):
    with httpx2.Client(headers=KEY, trust_env=False) as client:
        with serve(Mock(script("slow " * 99), pace=0.001)) as server:
            request = client.build_request(
                "POST", f"{server.url}/v1/chat/completions", json={**ASK, "stream": True}
            )
            response = client.send(request, stream=True)
        with pytest.raises(httpx2.TransportError):
            response.read()
    assert not caplog.records


def test_any_backend_can_be_served_on_a_given_socket():
    async def busy(request):
        raise ApiError(429, "rate_limit_error", "Busy", retry_after=2)
        yield

    with serve(busy, sock=socket.create_server(("127.0.0.1", 0))) as server:
        response = chat(server.url, stream=True)
    assert (response.status_code, response.headers["retry-after"]) == (429, "2")


def test_faults_can_be_set_over_http(http, post):
    assert "Unknown fault" in http.post("/mock/faults", json={"faults": ["fire"]}).text
    http.post("/mock/faults", json={"faults": [None, "529"]})
    assert [post().status_code for _ in range(3)] == [200, 529, 200]


def test_a_wrong_base_url_gets_a_hint(http):
    response = http.post("/v1/v1/messages")
    assert response.json()["error"]["type"] == "not_found_error"
    assert "base URL" in response.text


def test_the_command_line():
    command = [sys.executable, "-m", "mock_model", "--port", "0", "--window", "2", "--fault", "429"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            url = process.stdout.readline().strip().removeprefix("ANTHROPIC_BASE_URL=")
            assert chat(url).status_code == 429
            assert "maximum context length is 2" in chat(url).text
        finally:
            process.kill()


def test_the_server_loads_no_sdk():
    code = "import sys, mock_model.server; print({'anthropic', 'openai', 'minicoder'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
