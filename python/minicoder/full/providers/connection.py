"""One SDK client for one endpoint: it carries that endpoint's key and no other, and never repeats it."""

import os
import re
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from minicoder.events import Events
from minicoder.full.providers.choose import ALIASES, Endpoint, NoKey, limits, same_server
from minicoder.model import Model, ModelError, Request

NO_KEY = "no-key"  # the SDKs insist on one, even for a server that does not
SHORTEST_SECRET = 8  # blanking out a dummy key such as "x" would only garble the message
LOOKS_LIKE_A_KEY = re.compile(r"\bsk-[\w-]{20,}")


@dataclass(frozen=True)
class Connection:
    """Call it as the endpoint's Model, or ask it for another model on the same server."""

    endpoint: Endpoint
    provider: Callable[[str], Model] = field(repr=False)
    aclose: Callable[[], Awaitable[None]] = field(repr=False)

    def __call__(self, request: Request) -> Events:
        return self.model(self.endpoint.model)(request)

    def model(self, name: str) -> Model:
        name = ALIASES.get(name, name)
        inner, (_, max_output) = self.provider(name), limits(name)

        async def stream(request: Request) -> Events:
            capped = replace(request, max_tokens=min(request.max_tokens, max_output))
            try:
                async with aclosing(inner(capped)) as events:
                    async for event in events:
                        yield event
            except ModelError as error:  # its cause is left behind, since that may quote the key too
                raise ModelError(describe(error, self.endpoint), error.status, error.headers) from None

        return stream


def describe(error: ModelError, endpoint: Endpoint) -> str:
    message = str(error)
    if len(endpoint.key) >= SHORTEST_SECRET:
        message = message.replace(endpoint.key, "[key]")
    message = LOOKS_LIKE_A_KEY.sub("[key]", message)
    if error.status in (401, 403) and not endpoint.key and not endpoint.official:
        return f"{message} No key is set for {endpoint.base_url}: put one in MINICODER_API_KEY."
    return f"{message} (from {endpoint.base_url})" if error.status in (0, 404) else message


def open_anthropic(endpoint: Endpoint) -> Connection:
    import anthropic

    from minicoder.full.providers.anthropic import anthropic_model

    search = is_home(endpoint) and not endpoint.key  # given no key, the SDK looks for a profile
    try:
        client = anthropic.AsyncAnthropic(
            api_key=None if search else endpoint.key or NO_KEY,
            base_url=None if search and endpoint.official else endpoint.base_url,  # a profile may name one
            default_headers=withheld(endpoint, "ANTHROPIC_CUSTOM_HEADERS", anthropic.omit),
            max_retries=0,
        )
    except anthropic.AnthropicError as error:
        raise NoKey(f"Anthropic's credentials could not be loaded: {error}") from error
    if not (client.api_key or client.auth_token or client.credentials):
        if endpoint.official:
            raise no_key(endpoint)
        client = client.with_options(api_key=NO_KEY)
    return Connection(endpoint, cache(lambda name: anthropic_model(name, client)), client.close)


def open_openai(endpoint: Endpoint) -> Connection:
    if endpoint.official and not endpoint.key:
        raise no_key(endpoint)
    import openai

    from minicoder.full.providers.chat import chat_model
    from minicoder.full.providers.responses import responses_model

    account = ("OpenAI-Organization", "OpenAI-Project")
    client = openai.AsyncOpenAI(
        api_key=endpoint.key or NO_KEY,
        admin_api_key="",
        base_url=endpoint.base_url,
        default_headers=withheld(endpoint, "OPENAI_CUSTOM_HEADERS", openai.omit, *account),
        max_retries=0,
    )
    provider = chat_model if endpoint.protocol == "chat" else responses_model
    return Connection(endpoint, cache(lambda name: provider(name, client)), client.close)


def is_home(endpoint: Endpoint) -> bool:
    """Is this the server that the SDK's own settings, which it reads from os.environ, were meant for?"""
    return same_server(endpoint.base_url, endpoint.maker.home(os.environ))


def withheld(endpoint: Endpoint, variable: str, omit: object, *others: str) -> dict[str, Any]:
    """Cancel the headers that an SDK adds from the environment, if they were meant for another server."""
    if is_home(endpoint):
        return {}
    custom = [line.partition(":")[0].strip() for line in os.environ.get(variable, "").split("\n")]
    bearer = f"Bearer {endpoint.key or NO_KEY}"
    return {name: bearer if name.lower() == "authorization" else omit for name in (*custom, *others) if name}


def no_key(endpoint: Endpoint) -> NoKey:
    maker = endpoint.maker
    key = maker.key_variables[0]
    if not is_home(endpoint):
        return NoKey(f"No key for {maker.url}: {key} goes only to {maker.url_variable} while that is set.")
    return NoKey(
        f"No API key for {endpoint.model}. Set {key}, or choose another provider with --model. "
        "A local server needs no key: --base-url http://localhost:11434/v1 --model NAME."
    )
