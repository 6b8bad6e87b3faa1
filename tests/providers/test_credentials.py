"""Credentials that are missing, or cannot be renewed, end a request with a ModelError that says so."""

import anthropic
import pytest
from anthropic.lib.credentials import WorkloadIdentityError

from minicoder.full.providers.anthropic import anthropic_model
from minicoder.messages import text
from minicoder.model import ModelError, Request
from tests.support import collect

REQUEST = Request("", [], [{"role": "user", "content": [text("Hello")]}])


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (anthropic.CredentialsError("The token has expired."), 401),
        (WorkloadIdentityError("The token service is down.", status_code=503), 503),
    ],
)
async def test_a_failed_renewal(playback, error, status):
    def renew(**_):
        raise error

    async with anthropic.AsyncAnthropic(credentials=renew, base_url=playback.url, max_retries=0) as client:
        with pytest.raises(ModelError, match="The token") as caught:
            await collect(anthropic_model("mock", client)(REQUEST))
    assert (caught.value.status, playback.bodies) == (status, [])


async def test_no_key_at_all(playback):
    async with anthropic.AsyncAnthropic(api_key="", base_url=playback.url, max_retries=0) as client:
        with pytest.raises(ModelError, match="Set ANTHROPIC_API_KEY"):
            await collect(anthropic_model("mock", client)(REQUEST))
