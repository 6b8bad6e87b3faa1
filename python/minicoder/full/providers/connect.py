"""One client for one endpoint: it carries that endpoint's key and no other, and never repeats it."""

import os
import re
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from minicoder.events import Events
from minicoder.full.common.blanking import hide_keys
from minicoder.full.common.redact import provider_keys
from minicoder.full.providers.call_repair import repairing_calls
from minicoder.full.providers.choose import (
    ALIASES,
    CLOUDS,
    Endpoint,
    NoKey,
    checked,
    is_familiar,
    limits,
    same_server,
)
from minicoder.full.providers.schemas import with_portable_schemas
from minicoder.full.providers.text_only import sparing_images
from minicoder.full.providers.think_tags import parting_think_tags
from minicoder.full.providers.windows import Fetch, Window
from minicoder.model import Model, ModelError, Request

NO_KEY = "no-key"  # the SDKs insist on one, even for a server that does not
SHORTEST_SECRET = 8  # blanking out a dummy key such as "x" would only garble the message
LOOKS_LIKE_A_KEY = re.compile(r"\bsk-[\w-]{20,}")
SESSION_TOKEN = re.compile(r"(?<=x-amz-security-token:)\S+")  # AWS quotes a request whose signature is wrong


@dataclass(frozen=True)
class Connection:
    """Call it as the endpoint's Model, or ask it for another model on the same server."""

    endpoint: Endpoint
    provider: Callable[[str], Model] = field(repr=False)
    aclose: Callable[[], Awaitable[None]] = field(repr=False)
    window: Callable[[str], Window] = field(repr=False)

    def __call__(self, request: Request) -> Events:
        return self.model(self.endpoint.model)(request)

    def model(self, name: str) -> Model:
        name = ALIASES.get(name, name)
        inner = self.provider(name)
        _, max_output = limits(name)

        async def stream(request: Request) -> Events:
            capped = replace(request, max_tokens=min(request.max_tokens, max_output))
            try:
                async with aclosing(inner(capped)) as events:
                    async for event in events:
                        yield event
            except ModelError as error:  # its cause is left behind, since that may quote the key too
                raise ModelError(describe(error, self.endpoint), error.status, error.headers) from None

        return stream


def connection_to(
    endpoint: Endpoint, protocol: Callable[[str], Model], fetch: Fetch, aclose: Callable[[], Awaitable[None]]
) -> Connection:
    """Each model is made once, since it remembers what the server has refused."""

    @cache
    def window(name: str) -> Window:
        return Window(endpoint, name, fetch)

    @cache
    def provider(name: str) -> Model:
        """From the inside out."""
        model = sparing_images(protocol(name))
        if not endpoint.official:
            model = with_portable_schemas(model)
        if not endpoint.official and not is_familiar(name):
            model = parting_think_tags(model)
            model = window(name).watching(model)
        return repairing_calls(model)

    return Connection(endpoint, provider, aclose, window)


def connect(endpoint: Endpoint) -> Connection:
    """A Model that must be closed. Loading an SDK takes up to a second.

    Raises NoKey, or ValueError for a proxy, certificates or a cloud's settings that cannot be used.
    """
    if endpoint.protocol in CLOUDS:
        return open_cloud(endpoint)
    if endpoint.protocol != "messages":
        return open_openai(endpoint)
    if is_home(endpoint) and not endpoint.key:
        return open_anthropic(endpoint)
    return open_plain(endpoint)


def describe(error: ModelError, endpoint: Endpoint) -> str:
    message = str(error)
    if len(endpoint.key) >= SHORTEST_SECRET:
        message = message.replace(endpoint.key, "[key]")
    message = LOOKS_LIKE_A_KEY.sub("[key]", message)
    if endpoint.protocol in CLOUDS:
        message = SESSION_TOKEN.sub("[key]", hide_keys(message, provider_keys(), "[key]"))
    elif error.status in (401, 403) and not endpoint.key and not endpoint.official:
        return f"{message} No key is set for {endpoint.base_url}: put one in MINICODER_API_KEY."
    if error.status in (0, 404):
        return f"{message} (from {endpoint.base_url})"
    return message


def open_plain(endpoint: Endpoint) -> Connection:
    from minicoder.full.providers.messages_api import messages_model
    from minicoder.full.providers.plain_key import PlainClient

    headers = headers_in("ANTHROPIC_CUSTOM_HEADERS") if is_home(endpoint) else {}
    key_header = endpoint.key_header if endpoint.key else "Authorization"
    client = PlainClient(endpoint.base_url, endpoint.key or NO_KEY, key_header, headers)

    def model(name: str) -> Model:
        return messages_model(name, client.post, endpoint.effort_of(name))

    return connection_to(endpoint, model, client.fetch, client.aclose)


def open_anthropic(endpoint: Endpoint) -> Connection:
    """With no key, the SDK looks for a profile or a workload's identity."""
    import anthropic

    from minicoder.full.common.network import route_to
    from minicoder.full.providers.anthropic import anthropic_model

    base_url = None if endpoint.official else endpoint.base_url  # a profile may name one
    # With no transport of the SDK's own, httpx2 reads the proxy variables, in more spellings than the SDK.
    http_client = anthropic.DefaultAsyncHttpxClient(transport=None, **route_to(endpoint.base_url))
    try:
        client = anthropic.AsyncAnthropic(base_url=base_url, http_client=http_client, max_retries=0)
    except anthropic.AnthropicError as error:
        raise NoKey(f"Anthropic's credentials could not be loaded: {error}") from error
    if not (client.api_key or client.auth_token or client.credentials):
        if endpoint.official:
            raise no_key(endpoint)
        client = client.with_options(api_key=NO_KEY)
    fetch = partial(client.get, cast_to=object)

    def model(name: str) -> Model:
        return anthropic_model(name, client, endpoint.effort_of(name))

    return connection_to(endpoint, model, fetch, client.close)


def open_cloud(endpoint: Endpoint) -> Connection:
    import anthropic

    from minicoder.full.common.network import route_to
    from minicoder.full.providers import clouds
    from minicoder.full.providers.messages_api import messages_model

    http_client = anthropic.DefaultAsyncHttpxClient(transport=None, **route_to(endpoint.base_url))
    client = clouds.client_for(endpoint, http_client)
    endpoint = replace(endpoint, base_url=checked(str(client.base_url)))

    def model(name: str) -> Model:
        return messages_model(name, partial(clouds.post, client), endpoint.effort_of(name))

    async def fetch(url: str) -> object:
        return {}  # a cloud is not asked for a model's window

    return connection_to(endpoint, model, fetch, client.close)


def open_openai(endpoint: Endpoint) -> Connection:
    if endpoint.official and not endpoint.key:
        raise no_key(endpoint)
    import openai

    from minicoder.full.common.network import route_to
    from minicoder.full.providers.chat_completions import TOOLS_NEED_NO_REASONING, chat_model
    from minicoder.full.providers.responses import responses_model

    if endpoint.effort and endpoint.protocol == "chat" and TOOLS_NEED_NO_REASONING.match(endpoint.model):
        raise ValueError(f"{endpoint.model} takes both tools and --effort only with --protocol responses.")
    account = ("OpenAI-Organization", "OpenAI-Project")
    client = openai.AsyncOpenAI(
        api_key=endpoint.key or NO_KEY,
        admin_api_key="",
        base_url=endpoint.base_url,
        default_headers=withheld(endpoint, "OPENAI_CUSTOM_HEADERS", openai.omit, *account),
        http_client=openai.DefaultAsyncHttpxClient(**route_to(endpoint.base_url)),
        max_retries=0,
    )
    provider = chat_model if endpoint.protocol == "chat" else responses_model
    fetch = partial(client.get, cast_to=object)

    def model(name: str) -> Model:
        return provider(name, client, endpoint.effort_of(name))

    return connection_to(endpoint, model, fetch, client.close)


def is_home(endpoint: Endpoint) -> bool:
    """Is this the server that the SDK's own settings, which it reads from os.environ, were meant for?"""
    return same_server(endpoint.base_url, endpoint.maker.home(os.environ))


def headers_in(variable: str) -> dict[str, str]:
    """Each line is `Name: value`."""
    headers = {}
    for line in os.environ.get(variable, "").split("\n"):
        name, colon, value = line.partition(":")
        if colon and name.strip():
            headers[name.strip()] = value.strip()
    return headers


def withheld(endpoint: Endpoint, variable: str, omit: object, *others: str) -> dict[str, Any]:
    """Cancel the headers that an SDK adds from the environment, if they were meant for another server."""
    if is_home(endpoint):
        return {}
    headers: dict[str, Any] = {}
    for name in (*others, *headers_in(variable)):
        if name.lower() == "authorization":
            headers[name] = f"Bearer {endpoint.key or NO_KEY}"
        else:
            headers[name] = omit
    return headers


def no_key(endpoint: Endpoint) -> NoKey:
    maker = endpoint.maker
    key = maker.key_variables[0]
    if not is_home(endpoint):
        return NoKey(f"No key for {maker.url}: {key} goes only to {maker.url_variable} while that is set.")
    return NoKey(
        f"No API key for {endpoint.model}. Set {key}, or choose another provider with --model. "
        "A local server needs no key: --base-url http://localhost:11434/v1 --model NAME."
    )
