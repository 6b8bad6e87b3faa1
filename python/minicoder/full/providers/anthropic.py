"""Posting to the Messages API through the SDK, which can load and renew a profile's credentials."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from functools import partial
from typing import Any

import anthropic

from minicoder.full.providers.messages_api import broken, messages_model, refused
from minicoder.messages import Json
from minicoder.model import Model, ModelError


def anthropic_model(
    name: str, client: anthropic.AsyncAnthropic | None = None, effort: str | None = None
) -> Model:
    api = client or anthropic.AsyncAnthropic(max_retries=0)  # the SDK cannot retry a broken stream
    return messages_model(name, partial(post, api), effort)


def post(api: anthropic.AsyncAnthropic, content: bytes) -> AsyncGenerator[Json, None]:
    async def send() -> anthropic.AsyncStream[Any]:
        if not (api.api_key or api.auth_token or api.credentials):
            raise ModelError("There is no API key. Set ANTHROPIC_API_KEY.", 401)
        # `messages.create` would check the whole history again on every turn, and `messages.stream`
        # would repair cut-off arguments. `post` sends our bytes and hands back plain events.
        return await api.post(
            "/v1/messages",
            content=content,
            cast_to=object,
            stream=True,
            stream_cls=anthropic.AsyncStream[Any],
        )

    return events_from(send)


async def events_from(
    send: Callable[[], Awaitable[anthropic.AsyncStream[Any]]],
) -> AsyncGenerator[Json, None]:
    """With the SDK's errors turned into ours."""
    try:
        async with await send() as pieces:
            async for piece in pieces:
                yield piece
    except anthropic.APIStatusError as error:
        raise refused(error.response, error.body) from error
    except anthropic.APIError as error:
        raise broken(error.__cause__ or error) from error
    except anthropic.AnthropicError as error:  # from loading or renewing credentials
        raise ModelError(str(error), getattr(error, "status_code", None) or 401) from error
