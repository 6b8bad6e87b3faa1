"""Who is chosen, and who gets which key. Only loopback servers are ever connected to."""

import json
import subprocess
import sys
import traceback

import pytest

from minicoder.full.providers.choose import ANTHROPIC, DEFAULT_MODEL, OPENAI, NoKey, resolve
from minicoder.full.providers.connect import connect
from minicoder.messages import text
from minicoder.model import ModelError, Request
from tests.support import collect

LOCAL = "http://localhost:11434"
CLAUDE, GPT = {"ANTHROPIC_API_KEY": "a-key"}, {"OPENAI_API_KEY": "o-key"}
ALL = {**CLAUDE, **GPT, "MINICODER_API_KEY": "m-key"}
HELLO = Request("", (), [{"role": "user", "content": [text("Hello")]}], 1_000_000)
PROTOCOLS = ["messages", "responses", "chat"]


@pytest.mark.parametrize(
    ("arguments", "environ", "expected"),
    [
        ((), {}, ("messages", DEFAULT_MODEL, ANTHROPIC.url, "")),
        ((), ALL, ("messages", DEFAULT_MODEL, ANTHROPIC.url, "a-key")),
        ((), GPT, ("responses", "gpt-6.2-sol", OPENAI.url, "o-key")),
        (("opus",), GPT, ("messages", "claude-opus-5-6", ANTHROPIC.url, "")),
        (("gpt-6-luna",), ALL, ("responses", "gpt-6-luna", OPENAI.url, "o-key")),
        (("gpt-6-luna",), {"MINICODER_API_KEY": "m"}, ("responses", "gpt-6-luna", OPENAI.url, "")),
        (("gpt-oss:20b", LOCAL), GPT, ("chat", "gpt-oss:20b", f"{LOCAL}/v1", "")),
        (("q", f"{LOCAL}/v1/chat/completions/"), ALL, ("chat", "q", f"{LOCAL}/v1", "m-key")),
        (("q", f"{LOCAL}/v1", "messages"), CLAUDE, ("messages", "q", LOCAL, "")),
        (("q",), {**ALL, "OPENAI_BASE_URL": LOCAL}, ("chat", "q", f"{LOCAL}/v1", "o-key")),
        (("gpt-6",), {**CLAUDE, "ANTHROPIC_BASE_URL": LOCAL}, ("messages", "gpt-6", LOCAL, "a-key")),
        ((None, OPENAI.url), ALL, ("responses", "gpt-6.2-sol", OPENAI.url, "o-key")),
        (("q", OPENAI.url), {**ALL, "OPENAI_BASE_URL": LOCAL}, ("responses", "q", OPENAI.url, "")),
        (("q", "http://api.openai.com"), GPT, ("chat", "q", "http://api.openai.com/v1", "")),
        (("q", ANTHROPIC.url, "chat"), ALL, ("chat", "q", f"{ANTHROPIC.url}/v1", "")),
        (
            (),
            {"MINICODER_MODEL": "q", "MINICODER_PROTOCOL": "chat", **GPT},
            ("chat", "q", OPENAI.url, "o-key"),
        ),
    ],
)
def test_resolve(arguments, environ, expected):
    endpoint = resolve(*arguments, environ=environ)
    assert (endpoint.protocol, endpoint.model, endpoint.base_url, endpoint.key) == expected
    assert "-key" not in repr(endpoint)


@pytest.mark.parametrize(
    ("arguments", "environ", "words"),
    [
        ((None, LOCAL), {}, "Which model"),
        (("q", "localhost:11434"), {}, "not a base URL"),
        (("q", "http://localhost:port"), {}, "not a base URL"),
        (("q", "http://me:hunter2@localhost"), {}, "password"),
        (("q", LOCAL, "grpc"), {}, "not a protocol"),
        ((), {"ANTHROPIC_API_KEY": "“hunter2”"}, "ANTHROPIC_API_KEY holds"),
    ],
)
def test_bad_choices(arguments, environ, words):
    with pytest.raises(ValueError, match=words) as caught:
        resolve(*arguments, environ=environ)
    assert "hunter2" not in str(caught.value)


def test_sizes_and_the_light_model():
    claude, gpt, local = resolve(), resolve("gpt-6.2-sol"), resolve("q", LOCAL)
    assert [each.light for each in (claude, gpt, local)] == ["claude-haiku-5-5", "gpt-6-luna", "q"]
    assert [each.window for each in (claude, gpt, local)] == [1_000_000, 922_000, 32_000]
    assert resolve("claude-haiku-4-5").window == 200_000


def test_choosing_loads_no_library():
    code = "import sys, minicoder.full.providers.choose; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "pydantic"} & set(loaded)


@pytest.mark.parametrize(("model", "name"), [("sonnet", "ANTHROPIC_API_KEY"), ("gpt-6", "OPENAI_API_KEY")])
def test_no_key(model, name):
    with pytest.raises(NoKey, match=name):
        connect(resolve(model))


async def test_an_anthropic_profile_counts_as_credentials(monkeypatch, tmp_path):
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs/default.json").write_text(json.dumps({"authentication": {"type": "user_oauth"}}))
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path))
    connection = connect(resolve())
    await connection.aclose()
    assert connection.endpoint.official and not connection.endpoint.key
    monkeypatch.setenv("ANTHROPIC_PROFILE", "missing")
    with pytest.raises(NoKey, match="could not be loaded"):
        connect(resolve())


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_another_server_learns_no_secret(playback, reach, monkeypatch, protocol):
    for name in (*CLAUDE, *GPT, "ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "private")
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Token: private\nauthorization: Bearer private")
    playback.replies = [(401, {"error": {"message": "Who are you?"}})]
    with pytest.raises(ModelError, match="MINICODER_API_KEY"):
        await collect(reach(playback.url, protocol)(HELLO))
    assert "private" not in str(playback.headers[0])


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_key_that_is_echoed_is_blanked_out(playback, reach, monkeypatch, protocol):
    key = "long" + "-secret"
    monkeypatch.setenv("MINICODER_API_KEY", key)
    playback.replies = [(401, {"error": {"message": f"Bad key {key}."}})]
    with pytest.raises(ModelError, match=r"Bad key \[key\]") as caught:
        await collect(reach(playback.url, protocol)(HELLO))
    assert playback.headers[0]["authorization"] == f"Bearer {key}"
    assert key not in "".join(traceback.format_exception(caught.value))


async def test_one_keyless_connection_serves_several_models_within_their_limits(
    mock_model, reach, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    mock_model.script("One.", "Two.")
    connection = reach(None, None, "sonnet")
    for model in (connection, connection.model("claude-haiku-4-5")):
        await collect(model(HELLO))
    sent = [(each.body["model"], each.body["max_tokens"]) for each in mock_model.exchanges]
    assert sent == [(DEFAULT_MODEL, 128_000), ("claude-haiku-4-5", 64_000)]
