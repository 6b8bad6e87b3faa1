"""Proxies, certificates, clouds and variables. Only loopback servers are ever connected to."""

import os
from contextlib import aclosing
from dataclasses import replace

import pytest

from minicoder.events import Retrying
from minicoder.full.common.network import route_to
from minicoder.full.providers.choose import DEFAULT_MODEL, limits, resolve
from minicoder.full.providers.connect import connect
from minicoder.messages import text
from minicoder.model import ModelError, Request
from minicoder.options import parser
from minicoder.output import Output
from tests.support import collect, put

HELLO = Request("", (), [{"role": "user", "content": [text("Hello")]}])
PROTOCOLS = ["messages", "chat"]  # one for each kind of client
FAR = "https://models.invalid"
AZURE = "https://mine.openai.azure.com"
FOUNDRY = "https://mine.services.ai.azure.com"


@pytest.fixture(autouse=True)
def no_network_settings(mock_model, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_local_model_is_reached_directly(mock_model, playback, reach, monkeypatch, root, protocol):
    monkeypatch.setenv("no_proxy", "[::1]")
    monkeypatch.setenv("HTTP_PROXY", playback.url)
    monkeypatch.setenv("ALL_PROXY", "nonsense://")
    monkeypatch.setenv("SSL_CERT_FILE", str(root / "gone.pem"))
    mock_model.script("Hi.")
    assert (await collect(reach(None, protocol)(HELLO)))[-1].stop_reason == "end_turn"
    assert not playback.bodies


@pytest.mark.parametrize("host", ["localhost", "127.0.0.2", "[::1]", "0.0.0.0"])
def test_the_names_of_this_machine(host):
    assert not route_to(f"http://{host}:8080")["trust_env"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_any_other_goes_by_the_proxy(playback, reach, monkeypatch, protocol):
    monkeypatch.setenv("http_proxy", playback.url)
    monkeypatch.setenv("no_proxy", "[::1], [::1]:80,::1,fd00::/8,10.0.0.0/8,*.corp,.local,<local>,")
    playback.replies = [(403, {"error": {"message": "From the proxy."}})]
    with pytest.raises(ModelError, match="From the proxy"):
        await collect(reach("http://models.invalid", protocol)(HELLO))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SSL_CERT_FILE", "gone.pem"),
        ("SSL_CERT_FILE", __file__),
        ("ALL_PROXY", "socks4://me:hunter2@127.0.0.1:1"),
        ("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:port"),
    ],
)
def test_a_setting_that_cannot_be_used_is_named(monkeypatch, protocol, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=f"(?i)^{name} ") as caught:
        connect(resolve("m", FAR, protocol))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("output_format", ["text", "json", "stream-json"])
def test_headless_reports_a_retry(capsys, output_format):
    output = Output(parser().parse_args(["--output-format", output_format]))
    output.show(Retrying("Request timed out.", 2))
    out, err = capsys.readouterr()
    assert err == "Retrying in 2.0 s: Request timed out.\n"
    assert '"api_retry"' in out if output_format == "stream-json" else out == ""


@pytest.mark.parametrize(
    ("environ", "model"),
    [
        ({"ANTHROPIC_MODEL": "opus[1m]"}, "claude-opus-5-6"),
        ({"ANTHROPIC_MODEL": "default"}, DEFAULT_MODEL),
        ({"ANTHROPIC_MODEL": "kimi", "ANTHROPIC_BASE_URL": FAR}, "kimi"),
        ({"ANTHROPIC_MODEL": "opus", "MINICODER_MODEL": "haiku"}, "claude-haiku-5-5"),
        ({"ANTHROPIC_MODEL": "opus", "OPENAI_API_KEY": "key"}, "gpt-6.2-sol"),
    ],
)
def test_anthropic_model(environ, model):
    assert resolve(environ=environ).model == model


async def test_anthropic_model_outranks_the_settings(agent, home, monkeypatch):
    put(home, {".claude/settings.json": {"model": "opus"}})
    monkeypatch.setenv("ANTHROPIC_MODEL", "haiku")
    assert (await agent()).project.models.name == "claude-haiku-5-5"


@pytest.mark.parametrize(
    ("model", "url", "expected"),
    [
        ("gpt-6-sol", f"{AZURE}/", ("gpt-6-sol", f"{AZURE}/openai/v1")),
        ("mine", f"{AZURE}/openai/v1/", ("mine", f"{AZURE}/openai/v1")),
        ("mine", f"{AZURE}/openai/responses?api-version=2025-04-01-preview", ("mine", f"{AZURE}/openai/v1")),
        (None, f"{AZURE}/openai/deployments/d/chat/completions?api-version=1", ("d", f"{AZURE}/openai/v1")),
        ("sonnet", FOUNDRY, (DEFAULT_MODEL, f"{FOUNDRY}/anthropic")),
        ("mine", f"{FOUNDRY}/anthropic/v1/messages", ("mine", f"{FOUNDRY}/anthropic")),
    ],
)
def test_azures_addresses(model, url, expected):
    endpoint = resolve(model, url, environ={})
    assert (endpoint.model, endpoint.base_url) == expected
    assert (endpoint.protocol == "messages") == endpoint.base_url.endswith("/anthropic")


def test_a_key_in_an_azure_address_is_still_refused():
    with pytest.raises(ValueError, match="query"):
        resolve("m", f"{AZURE}/openai/responses?api-version=1&api-key=hunter2", environ={})


@pytest.mark.parametrize("url", [FOUNDRY, "https://bedrock-mantle.us-east-1.api.aws/anthropic"])
async def test_the_clouds_get_x_api_key(mock_model, url):
    mock_model.mock.dialects = ["x-api-key"]
    mock_model.script("Hi.")
    endpoint = resolve("sonnet", url, environ={"MINICODER_API_KEY": "key"})
    async with aclosing(connect(replace(endpoint, base_url=mock_model.url))) as connection:
        assert (await collect(connection(HELLO)))[-1].stop_reason == "end_turn"
    with_token = resolve(environ={"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "token"})
    assert with_token.key_header == "Authorization"


@pytest.mark.parametrize(
    ("model", "window"),
    [
        ("us.anthropic.claude-sonnet-5-6-v1:0", 1_000_000),
        ("anthropic.claude-haiku-4-5-20251001-v1:0", 200_000),
        ("anthropic/claude-opus-4.6", 1_000_000),
        ("claude-sonnet-4-20250514", 200_000),
    ],
)
def test_claude_under_other_names(model, window):
    assert limits(model)[0] == window
