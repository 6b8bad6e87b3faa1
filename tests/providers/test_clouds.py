"""Bedrock and Vertex, with dummy credentials and a server on loopback. No credential is ever looked for."""

import base64
import json
import struct
import sys
import threading
import zlib
from contextlib import aclosing
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from minicoder.full.common.redact import provider_keys
from minicoder.full.providers.choose import DEFAULT_MODEL, resolve
from minicoder.full.providers.connect import connect
from minicoder.model import ModelError, complete

BEDROCK_ID = "us.anthropic.claude-sonnet-4-6"
SECRET = "dummy-secret-of-thirty-letters"
EVENTS = [
    {"type": "message_start", "message": {"usage": {"input_tokens": 5}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}},
    {"type": "message_stop"},
]


def aws_frame(headers, payload):
    """One message of AWS's binary event stream."""
    head = b""
    for name, value in headers.items():
        head += (
            struct.pack("!B", len(name)) + name.encode() + struct.pack("!BH", 7, len(value)) + value.encode()
        )
    body = json.dumps(payload).encode()
    frame = struct.pack("!II", 16 + len(head) + len(body), len(head))
    frame += struct.pack("!I", zlib.crc32(frame)) + head + body
    return frame + struct.pack("!I", zlib.crc32(frame))


def aws_event(event):
    payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    return aws_frame({":message-type": "event", ":event-type": "chunk"}, payload)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def cloud(monkeypatch, home):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status = [], 200
        url = f"http://127.0.0.1:{server.server_port}"
        for name in ("PROFILE", "DEFAULT_PROFILE", "DEFAULT_REGION", "SESSION_TOKEN", "BEARER_TOKEN_BEDROCK"):
            monkeypatch.delenv(f"AWS_{name}", raising=False)
        variables = {
            "ANTHROPIC_API_KEY": "meant-for-anthropic-alone",
            "ANTHROPIC_BEDROCK_BASE_URL": url,
            "ANTHROPIC_VERTEX_BASE_URL": f"{url}/v1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "tally",
            "CLOUD_ML_REGION": "global",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(home / "absent"),
            "AWS_SHARED_CREDENTIALS_FILE": str(home / "absent"),
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def bedrock(cloud):
    pytest.importorskip("boto3")
    cloud.reply = b"".join(aws_event(event) for event in EVENTS)
    return cloud


@pytest.fixture
def vertex(cloud, monkeypatch):
    auth = pytest.importorskip("google.auth")
    credentials = SimpleNamespace(token="dummy-token", expired=False, refresh=lambda request: None)
    monkeypatch.setattr(auth, "default", lambda scopes: (credentials, None))
    cloud.reply = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in EVENTS).encode()
    return cloud


async def ask(protocol, model=None):
    async with aclosing(connect(resolve(model, None, protocol))) as connection:
        return await complete(connection, "Be brief.", "Hi")


@pytest.mark.parametrize(
    ("switch", "arguments", "expected"),
    [
        ({"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_MODEL": BEDROCK_ID}, (), ("bedrock", BEDROCK_ID)),
        ({"CLAUDE_CODE_USE_BEDROCK": "true"}, ("arn:aws:bedrock:x",), ("bedrock", "arn:aws:bedrock:x")),
        ({"CLAUDE_CODE_USE_VERTEX": "1"}, (), ("vertex", DEFAULT_MODEL)),
        ({"CLAUDE_CODE_USE_VERTEX": "0"}, (), ("messages", DEFAULT_MODEL)),
        ({"CLAUDE_CODE_USE_VERTEX": "1"}, ("gpt-6.2-sol",), ("responses", "gpt-6.2-sol")),
        ({"CLAUDE_CODE_USE_VERTEX": "1"}, ("sonnet", "http://localhost:1"), ("messages", DEFAULT_MODEL)),
    ],
)
def test_a_switch_sends_only_claude_to_the_cloud(switch, arguments, expected):
    endpoint = resolve(*arguments, environ=switch)
    assert (endpoint.protocol, endpoint.model) == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((None, None, "bedrock"), "its own ids"),
        (("opus", None, "bedrock"), "its own ids"),
        (("opus", "http://localhost:1", "vertex"), "ANTHROPIC_VERTEX_BASE_URL"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        resolve(*arguments, environ={})


@pytest.mark.parametrize(("protocol", "library"), [("bedrock", "boto3"), ("vertex", "google.auth")])
async def test_a_missing_library_names_its_extra(cloud, monkeypatch, protocol, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ValueError, match=rf"Install minicoder\[{protocol}\]"):
        await ask(protocol, BEDROCK_ID)


async def test_the_agent_signs_its_requests_to_bedrock(bedrock, agent, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    chat = await agent(model=BEDROCK_ID)
    events = [event async for event in chat.send("Hi")]
    assert events[-1].reason == "finished"
    assert chat.conversation.history.messages[-1]["content"][0]["text"] == "Hello."
    [asked] = bedrock.asked
    assert asked.path == f"/model/{BEDROCK_ID}/invoke-with-response-stream"
    assert asked.headers["Authorization"].startswith("AWS4-HMAC-SHA256 Credential=dummy/")
    assert "X-Api-Key" not in asked.headers and "model" not in asked.body and asked.body["tools"]
    assert SECRET in provider_keys()


async def test_bedrock_takes_its_own_key(bedrock, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-token")
    assert await ask("bedrock", BEDROCK_ID) == "Hello."
    assert bedrock.asked[0].headers["Authorization"] == "Bearer dummy-token"


async def test_a_refusal_from_bedrock_repeats_no_secret(bedrock):
    bedrock.status = 403
    bedrock.reply = json.dumps({"message": f"Bad {SECRET}\nx-amz-security-token:short\nhost"}).encode()
    with pytest.raises(ModelError) as caught:
        await ask("bedrock", BEDROCK_ID)
    assert str(caught.value) == "Bad [key]\nx-amz-security-token:[key]\nhost"


async def test_a_refusal_inside_the_stream_is_not_worth_retrying(bedrock):
    headers = {":message-type": "exception", ":exception-type": "validationException"}
    bedrock.reply = aws_frame(headers, {"message": "Input is too long"})
    with pytest.raises(ModelError, match="too long") as caught:
        await ask("bedrock", BEDROCK_ID)
    assert caught.value.status == 400


async def test_vertex_gets_a_token_and_the_model_in_the_address(vertex):
    assert await ask("vertex") == "Hello."
    [asked] = vertex.asked
    place = "/v1/projects/tally/locations/global/publishers/anthropic"
    assert asked.path == f"{place}/models/{DEFAULT_MODEL}:streamRawPredict"
    assert asked.headers["Authorization"] == "Bearer dummy-token" and "X-Api-Key" not in asked.headers


async def test_credentials_that_cannot_be_loaded_are_not_worth_retrying(vertex, monkeypatch):
    def fail(scopes):
        raise RuntimeError("Log in first.")

    monkeypatch.setattr("google.auth.default", fail)
    with pytest.raises(ModelError, match="could not be loaded: Log in first") as caught:
        await ask("vertex")
    assert caught.value.status == 401 and not vertex.asked


@pytest.mark.parametrize(
    ("protocol", "variable"),
    [("bedrock", "AWS_REGION"), ("vertex", "CLOUD_ML_REGION"), ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID")],
)
async def test_a_missing_setting_is_named(request, monkeypatch, protocol, variable):
    request.getfixturevalue(protocol)
    monkeypatch.delenv(variable)
    with pytest.raises(ValueError, match=variable):
        await ask(protocol, BEDROCK_ID)
