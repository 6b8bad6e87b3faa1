"""A pytest plugin. Put `pytest_plugins = ["mock_model.fixture"]` in conftest.py and ask for `mock_model`."""

from collections.abc import Iterator
from dataclasses import dataclass

import pytest

from mock_model.exchange import Exchange
from mock_model.mock import Mock
from mock_model.script import Reply, script
from mock_model.server import serve


@dataclass(frozen=True)
class MockModel:
    url: str
    mock: Mock
    exchanges: list[Exchange]

    def script(self, *replies: Reply) -> None:
        """Play these replies from now on, in place of the brain's."""
        self.mock.think = script(*replies)


@pytest.fixture
def mock_model(monkeypatch: pytest.MonkeyPatch) -> Iterator[MockModel]:
    """A fresh mock model, with the environment pointing both makers' SDKs at it."""
    mock = Mock()
    with serve(mock) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "mock-key")
        monkeypatch.setenv("OPENAI_API_KEY", "mock-key")
        monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
        for name in ("NO_PROXY", "no_proxy"):  # or a proxy in the environment would get the requests
            monkeypatch.setenv(name, "127.0.0.1", prepend=",")
        yield MockModel(server.url, mock, server.exchanges)
