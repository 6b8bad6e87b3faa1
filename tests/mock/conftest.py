"""Clients for the mock server: the two official SDKs, and bare HTTP for what they would not send."""

import httpx2
import pytest

HEADERS = {"authorization": "Bearer any", "anthropic-version": "2026-10-21"}


@pytest.fixture
def http(mock_model):
    # No TLS here, and loading the certificates would take longer than the test.
    with httpx2.Client(base_url=mock_model.url, headers=HEADERS, verify=False, trust_env=False) as client:
        yield client


@pytest.fixture
def claude(mock_model):
    import anthropic

    with anthropic.Anthropic(max_retries=0, http_client=httpx2.Client(verify=False)) as client:
        yield client


@pytest.fixture
def gpt(mock_model):
    import openai

    with openai.OpenAI(max_retries=0, http_client=httpx2.Client(verify=False)) as client:
        yield client


@pytest.fixture
def post(http, mock_model):
    """Sends a Messages request, to a model that says "ok" unless it is given a script."""
    mock_model.mock.think = lambda request: [{"type": "text", "text": "ok"}]

    def send(messages="hi", headers=None, **more):
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        body = {"model": "mock", "max_tokens": 2000, "messages": messages, **more}
        return http.post("/v1/messages", json=body, headers=headers)

    return send
